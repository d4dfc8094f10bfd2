// What Hash and Set share: members with distinct names. A small value is packed into its entry, in the order
// that Redis shows; once it outgrows that (packing.hpp) it moves to a MemberTable for good, in no useful
// order.
//
// Visitors must not change the value, and the views that they get die with the visit.
#pragma once

#include <span>
#include <string_view>

#include "redkite/storage/table.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/common/packing.hpp"

namespace rk {

class MemberBox;

// What a packed value keeps of a member, in order. A layout is named by its last part.
enum MemberPart : uint8_t { kNamePart, kValuePart, kDeadlinePart };

// The first two bytes of a packed value; see packed_members.hpp.
struct PackedHeader {
  static PackedHeader of(std::string_view bytes) {
    return bytes.empty() ? PackedHeader{} : load<PackedHeader>(bytes.data());
  }

  Packing packing() const { return wide ? Packing::kWide : Packing::kNarrow; }

  uint16_t count : 10;
  uint16_t wide : 1;
  uint16_t width : 4;  // Bytes per integer, or pieces per string member.
  uint16_t integers : 1;
};
static_assert(sizeof(PackedHeader) == kFirstDeadlineAt);

class Members : public ValueHandle {
 public:
  using Visitor = FunctionRef<void(const Element&)>;

  static constexpr bool kVanishesWhenEmpty = true;
  // Redis's default threshold, for members that are all short.
  static constexpr size_t kMaxPackedCount = 512;

  using ValueHandle::ValueHandle;

  size_t size() const;
  bool empty() const { return size() == 0; }
  bool contains(std::string_view name) const;
  // Which of up to 64 names are members. Faster than asking about each.
  Subset contains_each(std::span<const std::string_view> names) const;
  // A hint that these names are about to be looked up.
  void prefetch(std::span<const std::string_view> names) const;

  void for_each(Visitor visit) const { scan(0, SIZE_MAX, visit); }
  // If not, the views that a visitor gets last until the value changes.
  bool may_pack_numbers() const { return !boxed(); }
  // As Table::scan. A packed value is visited whole, whatever the cursor.
  Cursor scan(Cursor cursor, size_t count, Visitor visit) const;
  // The value must not be empty. This visitor alone may erase the member, as the last thing it does.
  void visit_random(Visitor visit) const;
  // Visits `count` random members. There must be that many, or with `repeats` at least one.
  void visit_sample(size_t count, bool repeats, Visitor visit) const;

  // Returns whether it was there.
  bool erase(std::string_view name);

  void check_invariants() const;

 protected:
  static bool is_short(const Element& element) {
    return element.name.size() <= kLongestNarrowText && element.value.size() <= kLongestNarrowText;
  }
  // Whether these could be a packed value, if there are few enough for a narrow one.
  static bool fit_packed(std::span<const Element> elements);

  bool holds_integers() const;
  // These two are for a value that is not boxed.
  bool is_wide() const { return PackedHeader::of(bytes()).wide; }
  // For a long element, or any of a wide value: says whether the value stays packed with it, having widened
  // the value if so. The element takes the place of any member of its name.
  bool widen_for(const Element& element, uint64_t hash);
  // Replaces the content.
  void pack(std::span<const Element> elements, MemberPart last);
  void append_packed(const Element& element, uint64_t hash, MemberPart last);
  // The table to change, made from the packed members if need be, with room for `expected` in all.
  MemberBox& change_table(size_t expected = 0);
};

}  // namespace rk
