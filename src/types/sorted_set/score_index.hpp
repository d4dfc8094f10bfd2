// A large sorted set: a table that owns the members and finds them by name, and a tree that orders them.
// Freezing is the table's alone, so frozen content comes in no order.
#pragma once

#include <memory>
#include <vector>

#include "redkite/storage/member_table.hpp"
#include "types/sorted_set/rank_tree.hpp"

namespace rk {

class ScoreIndex final : public Box {
 public:
  size_t size() const override { return members_.size(); }
  size_t memory_bytes() const override {
    return sizeof *this + members_.memory_bytes() + tree_.memory_bytes();
  }
  std::unique_ptr<Box> clone() const override;
  std::unique_ptr<Frozen> freeze() override { return members_.freeze(*this); }
  void prefetch(std::string_view name, PrefetchStep step) const override { members_.prefetch(name, step); }
  void compact(Relocator& relocator) override;
  bool release_some() override { return tree_.release_some() && members_.release_some(); }

  const Table<Member>& table() const { return members_.table(); }
  const RankTree& tree() const { return tree_; }

  // Every `hash` is hash_of(name). The name must be absent.
  void insert(Scored element, uint64_t hash) { tree_.insert(add_member(element, hash)); }
  void rescore(const Member* member, uint64_t hash, double score);
  void erase(const Member* member, uint64_t hash);
  void erase_at(size_t rank);

  // Filling a new index: start, then each element, then finish, with no other use in between.
  void start_load(size_t expected);
  // Returns false for a name that is there already.
  bool load_element(Scored element);
  void finish_load();

  void check_invariants() const;

 private:
  const Member* add_member(Scored element, uint64_t hash);

  MemberTable members_;
  RankTree tree_;
  std::vector<RankTree::Keyed> loading_;
};

inline std::string_view bytes_of_score(const double& score) {
  return {reinterpret_cast<const char*>(&score), sizeof score};
}

}  // namespace rk
