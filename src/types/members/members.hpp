// What Hash and Set share: members with distinct names. A small value is packed into its entry, in the order
// that Redis shows; once it outgrows that it moves to a MemberTable for good, in no useful order.
//
// Visitors must not change the value, and the views that they get die with the visit.
#pragma once

#include <span>
#include <string_view>

#include "redkite/storage/table.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk {

class MemberBox;

// What a packed value keeps of a member, in order. A layout is named by its last part.
enum MemberPart : uint8_t { kNamePart, kValuePart, kDeadlinePart };

class Members : public ValueHandle {
 public:
  using Visitor = FunctionRef<void(const Element&)>;

  static constexpr bool kVanishesWhenEmpty = true;
  // Redis's default thresholds, so that values keep their order for as long as they do there.
  static constexpr size_t kMaxPackedCount = 512;
  static constexpr size_t kMaxPackedLength = 64;

  using ValueHandle::ValueHandle;

  size_t size() const;
  bool empty() const { return size() == 0; }
  bool contains(std::string_view name) const;
  // Which of up to 64 names are members. Faster than asking about each.
  Subset contains_each(std::span<const std::string_view> names) const;
  // A hint that these names are about to be looked up.
  void prefetch(std::span<const std::string_view> names) const;

  void for_each(Visitor visit) const { scan(0, SIZE_MAX, visit); }
  // As Table::scan. A packed value is visited whole, whatever the cursor.
  Cursor scan(Cursor cursor, size_t count, Visitor visit) const;
  // The value must not be empty. This visitor alone may erase the member, as the last thing it does.
  void visit_random(Visitor visit) const;
  // Visits `count` random members. There must be that many, or with `repeats` at least one.
  void visit_sample(size_t count, bool repeats, Visitor visit) const;

  // Returns whether it was there.
  bool erase(std::string_view name);

 protected:
  bool holds_integers() const;
  // Replaces the content.
  void pack(std::span<const Element> elements, MemberPart last);
  void append_packed(const Element& element, uint64_t hash, MemberPart last);
  // The table to change, made from the packed members if need be, with room for `expected` in all.
  MemberBox& change_table(size_t expected = 0);
};

}  // namespace rk
