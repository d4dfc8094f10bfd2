// The members of a large hash, set or sorted set: a Table that can be frozen. While it is frozen, a member
// that the reader has not reached is copied before its first change.
//
// Every `hash` parameter is hash_of(name).
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "redkite/storage/table.hpp"

namespace rk {

inline Element to_element(const Member& member) { return {member.key(), member.value(), member.deadline()}; }

class MemberTable {
 public:
  MemberTable();

  // Lookups, walks and prefetches. Change members only through the methods below.
  const Table<Member>& table() const { return table_; }
  size_t size() const { return table_.size(); }
  size_t memory_bytes() const { return table_.overhead_bytes() + member_bytes_; }
  void prefetch(std::string_view name, PrefetchStep step) const;

  // The name must be absent.
  const Member* insert(const Element& element, uint64_t hash);
  // The member keeps its address if the value keeps its size and the deadline neither comes nor goes.
  const Member* update(const Member* member, uint64_t hash, std::string_view value, UnixMs deadline = kNever);
  void erase(const Member* member, uint64_t hash);
  void reserve(size_t count) { table_.reserve(count); }

  // For the Box that holds this table.
  std::vector<std::string> due_names(UnixMs now);
  std::unique_ptr<Frozen> freeze(Box& owner);
  void compact(Relocator& relocator, FunctionRef<void(const Member* from, const Member* to)> on_move) {
    RK_CHECK(reading_ == nullptr);
    table_.compact(relocator, on_move);
  }
  bool release_some() { return table_.release_some(); }

 private:
  class Reading;

  Table<Member> table_;
  size_t member_bytes_ = 0;
  Reading* reading_ = nullptr;
};

}  // namespace rk
