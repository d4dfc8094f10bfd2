#include "types/members/members.hpp"

#include <unordered_set>

#include "redkite/base/numbers.hpp"
#include "redkite/base/random.hpp"
#include "types/members/member_box.hpp"
#include "types/members/packed_members.hpp"

namespace rk {
namespace {

std::optional<size_t> index_of(const PackedIntegers& integers, std::string_view name) {
  const std::optional<int64_t> number = to_integer(name);
  if (!number) return std::nullopt;
  const size_t index = integers.lower_bound(*number);
  return integers.holds_at(index, *number) ? std::optional(index) : std::nullopt;
}

// With its tag and codes. A deadline's few bytes may take a value past kMostWideBytes, which does no harm.
size_t most_wide_bytes_for(const Element& element) {
  return element.name.size() + element.value.size() + 1 + 2 * sizeof(Piece::Code);
}

}  // namespace

size_t Members::size() const { return boxed() ? box<MemberBox>().size() : PackedHeader::of(bytes()).count; }

bool Members::holds_integers() const { return !boxed() && PackedHeader::of(bytes()).integers; }

bool Members::contains(std::string_view name) const {
  if (boxed()) return box<MemberBox>().find(name, hash_of(name)) != nullptr;
  if (holds_integers()) return index_of(PackedIntegers(bytes()), name).has_value();
  return PackedStrings(bytes()).find(name, hash_of(name)).has_value();
}

Subset Members::contains_each(std::span<const std::string_view> names) const {
  RK_CHECK(names.size() <= Subset::kCapacity);
  if (boxed()) {
    Member* found[Subset::kCapacity];
    return box<MemberBox>().members.table().find_each(names, found);
  }
  Subset present;
  for (size_t i = 0; i < names.size(); ++i) present.add_if(contains(names[i]), i);
  return present;
}

void Members::prefetch(std::span<const std::string_view> names) const {
  constexpr size_t kMostWorthFetching = 128;
  if (!boxed()) return;
  names = names.first(std::min(names.size(), kMostWorthFetching));
  for (const PrefetchStep step : {PrefetchStep::kBucket, PrefetchStep::kRecord}) {
    for (const std::string_view name : names) box<MemberBox>().prefetch(name, step);
  }
}

Cursor Members::scan(Cursor cursor, size_t count, Visitor visit) const {
  if (boxed()) {
    return box<MemberBox>().members.table().scan(
        cursor, count, [visit](const Member& member) { visit(to_element(member)); });
  }
  if (holds_integers()) {
    const PackedIntegers integers(bytes());
    for (size_t i = 0; i < integers.size(); ++i) visit({NumberText(integers.at(i))});
  } else {
    const PackedStrings strings(bytes());
    strings.visit(strings.first(), strings.size(), visit);
  }
  return 0;
}

void Members::visit_random(Visitor visit) const {
  RK_DCHECK(!empty());
  if (boxed()) return visit(to_element(*box<MemberBox>().members.table().random()));
  const size_t index = random_below(size());
  if (holds_integers()) return visit({NumberText(PackedIntegers(bytes()).at(index))});
  const PackedStrings strings(bytes());
  strings.visit(strings.place_of(index), index + 1, visit);
}

void Members::visit_sample(size_t count, bool repeats, Visitor visit) const {
  // Drawing a member costs about as much as walking past this many.
  constexpr size_t kStepsPerDraw = 8;
  if (repeats || count <= 1) {
    while (count-- > 0) visit_random(visit);
    return;
  }
  size_t unseen = size();
  if (count == unseen) return for_each(visit);
  if (boxed() && count < unseen / kStepsPerDraw) {
    std::unordered_set<const Member*> drawn(count);
    while (drawn.size() < count) {
      const Member* member = box<MemberBox>().members.table().random();
      if (drawn.insert(member).second) visit(to_element(*member));
    }
    return;
  }
  for_each([&](const Element& element) {
    if (random_below(unseen--) >= count) return;
    --count;
    visit(element);
  });
}

bool Members::erase(std::string_view name) {
  if (holds_integers()) {
    const PackedIntegers integers(bytes());
    const std::optional<size_t> index = index_of(integers, name);
    if (!index) return false;
    const size_t offset = integers.offset_of(*index);
    add_to_packed_count(splice(offset, integers.width(), 0) - offset, -1);
    return true;
  }
  const uint64_t hash = hash_of(name);
  if (boxed()) {
    const Member* member = box<MemberBox>().find(name, hash);
    if (member != nullptr) change_box<MemberBox>().members.erase(member, hash);
    return member != nullptr;
  }
  const auto place = PackedStrings(bytes()).find(name, hash);
  if (!place) return false;
  const size_t old_size = bytes().size();
  refit(PackedStrings::erase(change_bytes(), old_size, *place));
  return true;
}

bool Members::fit_packed(std::span<const Element> elements) {
  if (std::ranges::all_of(elements, is_short)) return true;
  size_t bytes = 0;
  for (const Element& element : elements) bytes += most_wide_bytes_for(element);
  return fits_wide(elements.size(), bytes);
}

bool Members::widen_for(const Element& element, uint64_t hash) {
  const PackedStrings packed(bytes());
  const size_t old_size = bytes().size();
  const size_t growth = is_wide() ? 0 : packed.bytes_to_widen();
  const size_t size = old_size + growth + most_wide_bytes_for(element);
  if (!fits_wide(packed.size() + 1, size)) {
    const auto replaced = packed.find(element.name, hash);
    if (!replaced || !fits_wide(packed.size(), size - (packed.after(*replaced).offset - replaced->offset)))
      return false;
  }
  // An empty value is packed anew by its first member.
  if (growth > 0) {
    PackedStrings::widen(resize(old_size + growth), old_size);
    count_more_changes(-1);  // The content is the same.
  }
  return true;
}

void Members::pack(std::span<const Element> elements, MemberPart last) {
  const Packing packing = std::ranges::all_of(elements, is_short) ? Packing::kNarrow : Packing::kWide;
  size_t size = PackedStrings::empty_bytes(last);
  for (const Element& element : elements) size += PackedStrings::bytes_for(element, last, packing);
  PackedStrings::write(overwrite(size, deadline()), elements, last, packing);
  if (last == kDeadlinePart) note_packed_deadlines();
}

void Members::append_packed(const Element& element, uint64_t hash, MemberPart last) {
  if (empty()) return pack({&element, 1}, last);
  RK_DCHECK(is_wide() || is_short(element));
  const size_t old_size = bytes().size();
  const size_t growth = PackedStrings::bytes_for(element, last, PackedHeader::of(bytes()).packing());
  PackedStrings::append(resize(old_size + growth), old_size, element, hash);
}

void Members::check_invariants() const {
  if (boxed()) return box<MemberBox>().members.table().check_invariants();
  if (!exists()) return;
  if (!holds_integers()) return PackedStrings(bytes()).check_invariants(bytes().size());
  const PackedIntegers integers(bytes());
  RK_CHECK(integers.offset_of(integers.size()) == bytes().size());
  for (size_t i = 1; i < integers.size(); ++i) RK_CHECK(integers.at(i - 1) < integers.at(i));
}

MemberBox& Members::change_table(size_t expected) {
  if (boxed()) return change_box<MemberBox>();
  auto table = std::make_unique<MemberBox>();
  table->members.reserve(std::max(expected, size() + 1));
  for_each([&](const Element& element) { table->members.insert(element, hash_of(element.name)); });
  return become(std::move(table));
}

}  // namespace rk
