// The large form of a hash or set.
#pragma once

#include <memory>
#include <span>

#include "redkite/base/hash.hpp"
#include "redkite/storage/box.hpp"
#include "redkite/storage/member_table.hpp"

namespace rk {

class MemberBox final : public Box {
 public:
  const Member* find(std::string_view name, uint64_t hash) const { return members.table().find(name, hash); }
  // The names must be absent.
  void insert_all(std::span<const Element> elements);

  size_t size() const override { return members.size(); }
  size_t memory_bytes() const override { return sizeof *this + members.memory_bytes(); }
  std::unique_ptr<Box> clone() const override;
  std::unique_ptr<Frozen> freeze() override { return members.freeze(*this); }
  void prefetch(std::string_view name, PrefetchStep step) const override { members.prefetch(name, step); }
  void compact(Relocator& relocator) override {
    members.compact(relocator, [](const Member*, const Member*) {});
  }
  bool release_some() override { return members.release_some(); }

  // kNever exactly when no field has a deadline.
  UnixMs next_deadline() const override {
    return members.table().timed_count() == 0 ? kNever : members.table().earliest();
  }
  bool outlasts(UnixMs now) const override {
    const Table<Member>& table = members.table();
    return table.timed_count() < table.size() || !table.visit_undue(now, [](Member&) { return false; });
  }

  MemberTable members;
};

}  // namespace rk
