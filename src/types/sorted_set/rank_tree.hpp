// The members of a large sorted set in order: a B+tree whose branches count what lies below them, so that
// ranks cost O(log n) both ways.
//
// A leaf holds only six-byte addresses; scores and names stay in the members, which the tree does not own. A
// member's score must not change while it is in the tree. A full node shares with a neighbour before it
// splits, which keeps leaves about 85% full.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "redkite/storage/record.hpp"
#include "types/sorted_set/score_order.hpp"

namespace rk {

inline double score_of(const Member* member) { return load<double>(member->value().data()); }
inline Scored scored(const Member* member) { return {member->key(), score_of(member)}; }

class RankTree {
 public:
  // A member with a copy of its score, so that most comparisons need not read it.
  struct Keyed {
    double score;
    const Member* member;
  };

  RankTree() = default;
  RankTree(const RankTree&) = delete;
  ~RankTree();

  size_t size() const { return root_.count; }
  size_t memory_bytes() const { return node_bytes_; }

  size_t count_before(const Cut& cut) const;
  void count_below_each(std::span<const double> ascending, size_t* counts) const;
  // The member must be in the tree.
  size_t rank_of(const Member* member) const;
  void visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const;

  void insert(const Member* member);
  const Member* erase_at(size_t rank);
  // Fills an empty tree.
  void build(std::span<const Keyed> ascending);

  // Follows a member that has been copied. It must be in the tree, and still readable at `from`.
  void replace(const Member* from, const Member* to);
  // Moves nodes, for Box::compact.
  void compact(Relocator& relocator);

  // Frees some nodes, and says whether all are gone. Only destruction may follow.
  bool release_some();

  void check_invariants() const;

 private:
  class Address {
   public:
    Address() = default;
    explicit Address(const void* target) { std::memcpy(bytes_, &target, sizeof bytes_); }

    template <class T>
    T* as() const {
      return reinterpret_cast<T*>(load<uint32_t>(bytes_) | uintptr_t{load<uint16_t>(bytes_ + 4)} << 32);
    }

   private:
    char bytes_[6];
  };

  // Describes a node from above.
  struct Branch {
    double first_score;
    Address first;
    Address node;
    uint32_t count;
  };

  template <class Slot, size_t kSlots>
  struct Node;
  using Leaf = Node<Address, 64>;
  using Inner = Node<Branch, 32>;

  template <class N>
  static Branch describe(const N& node);
  static size_t child_for(const Inner& inner, const Cut& cut);
  static size_t count_before(const Leaf& leaf, const Cut& cut);
  static void visit(const Branch& branch, int height, Ranks ranks, Order order,
                    FunctionRef<void(Scored)> visitor);
  static size_t index_of(const Leaf& leaf, const Member* member);
  static size_t check_branch(const Branch& branch, int height);
  static bool is_full(const Branch& branch, int height);

  const Leaf& descend(const Cut& cut, size_t& rank) const;
  void erase_below(Branch& branch, int height, size_t rank, const Member*& erased);
  bool release_below(const Branch& branch, int height, size_t& budget);

  template <class N>
  N& make_node();
  template <class N>
  void free_node(N& node);
  template <class N>
  static void share_evenly(Inner& parent, size_t left_index);
  template <class N>
  void make_room(Inner& parent, size_t index);
  template <class N>
  void refill(Inner& parent, size_t index);
  template <class N, class SlotAt>
  std::vector<Branch> build_level(size_t slot_count, SlotAt slot_at);

  Branch root_{};   // An empty tree has no node.
  int height_ = 0;  // That of a leaf is zero.
  size_t node_bytes_ = 0;
};

}  // namespace rk
