#include "redkite/types/hash.hpp"

#include <algorithm>
#include <string>

#include "types/member_box.hpp"
#include "types/packed_members.hpp"

namespace rk {

std::string_view Hash::encoding() const {
  if (!boxed()) return "listpack";
  return box<MemberBox>().outgrew_packing ? "hashtable" : "listpackex";
}

bool Hash::has_field_deadlines() const { return boxed() && box<MemberBox>().next_deadline() != kNever; }

bool Hash::is_short(const Element& field) {
  return std::max(field.name.size(), field.value.size()) <= kMaxPackedLength;
}

std::optional<Element> Hash::find(std::string_view field) const {
  const uint64_t hash = hash_of(field);
  if (boxed()) {
    const Member* member = box<MemberBox>().find(field, hash);
    return member != nullptr ? std::optional(to_element(*member)) : std::nullopt;
  }
  const PackedStrings packed(bytes());
  const auto place = packed.find(field, hash);
  return place ? std::optional(packed.at(*place)) : std::nullopt;
}

bool Hash::set(const Element& field) {
  const uint64_t hash = hash_of(field.name);
  if (boxed() || !is_short(field) || field.deadline != kNever) return set_in_table(field, hash);
  const PackedStrings packed(bytes());
  const auto place = packed.find(field.name, hash);
  if (!place) {
    if (packed.size() == kMaxPackedCount) return set_in_table(field, hash);
    append_packed(field, hash, true);
    return true;
  }
  const size_t value_at = place->offset + field.name.size();
  const size_t old_size = packed.at(*place).value.size();
  const size_t size = field.value.size();
  char* value = size == old_size ? change_bytes() + value_at : splice(value_at, old_size, size);
  field.value.copy(value, size);
  if (size != old_size) PackedStrings::set_value_size(value - value_at, place->index, size);
  return false;
}

bool Hash::set_in_table(const Element& field, uint64_t hash) {
  MemberBox& table = change_table();
  const Member* member = table.find(field.name, hash);
  if (member == nullptr) {
    table.members.insert(field, hash);
  } else {
    table.members.update(member, hash, field.value, field.deadline);
  }
  table.outgrew_packing |= !is_short(field) || table.size() > kMaxPackedCount;
  return member == nullptr;
}

void Hash::set_field_deadline(std::string_view field, UnixMs deadline) {
  MemberBox& table = change_table();
  const uint64_t hash = hash_of(field);
  const Member* member = table.find(field, hash);
  // A copy, because the member may move.
  table.members.update(member, hash, std::string(member->value()), deadline);
}

void Hash::load(std::span<const Element> batch, size_t total) {
  if (batch.empty()) return;
  const bool is_small = total <= kMaxPackedCount && std::ranges::all_of(batch, is_short);
  const auto is_timed = [](const Element& field) { return field.deadline != kNever; };
  if (boxed() || !is_small || std::ranges::any_of(batch, is_timed)) {
    MemberBox& table = change_table(total);
    table.insert_all(batch);
    table.outgrew_packing |= !is_small;
  } else if (empty()) {
    pack(batch, true);
  } else {
    for (const Element& field : batch) append_packed(field, hash_of(field.name), true);
  }
}

}  // namespace rk
