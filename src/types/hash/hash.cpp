#include "types/hash/hash.hpp"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "redkite/base/random.hpp"
#include "types/members/member_box.hpp"
#include "types/members/packed_members.hpp"

namespace rk {

std::string_view Hash::encoding() const {
  if (boxed() || is_wide()) return "hashtable";
  return packs_deadlines() ? "listpackex" : "listpack";
}

std::optional<Hash::Field> Hash::find(std::string_view field) const {
  const uint64_t hash = hash_of(field);
  if (boxed()) {
    const Member* member = box<MemberBox>().find(field, hash);
    if (member == nullptr) return std::nullopt;
    return Field{StoredText(member->value()), member->deadline()};
  }
  const PackedStrings packed(bytes());
  const auto place = packed.find(field, hash);
  if (!place) return std::nullopt;
  return Field{packed.piece(*place, kValuePart).text(), packed.deadline(*place)};
}

bool Hash::set(const Element& field) {
  const uint64_t hash = hash_of(field.name);
  if (boxed()) return set_in_table(field, hash);
  if ((is_wide() || !is_short(field)) && !widen_for(field, hash)) return set_in_table(field, hash);
  if (field.deadline != kNever) make_room_for_deadlines();
  const auto place = PackedStrings(bytes()).find(field.name, hash);
  if (!place) {
    if (size() == kMaxPackedCount) return set_in_table(field, hash);
    append_packed(field, hash, last_part());
    return true;
  }
  replace_piece(*place, kValuePart, Piece::of_text(field.value));
  if (packs_deadlines()) {
    retime(*place, field.deadline);
    count_more_changes(-1);  // It is one field.
  }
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
  return member == nullptr;
}

void Hash::set_field_deadline(std::string_view field, UnixMs deadline) {
  const uint64_t hash = hash_of(field);
  if (!boxed()) {
    make_room_for_deadlines();
    if (const auto place = PackedStrings(bytes()).find(field, hash)) retime(*place, deadline);
    return;
  }
  auto& table = change_box<MemberBox>();
  const Member* member = table.find(field, hash);
  RK_CHECK(member != nullptr);
  // A copy, because the member may move.
  table.members.update(member, hash, std::string(member->value()), deadline);
}

std::vector<std::string> Hash::due_fields(UnixMs now) {
  // A snapshot must hear of it: naming a table's due fields takes them out of its first deadline.
  if (boxed()) return touch_box<MemberBox>().members.due_names(now);
  std::vector<std::string> names;
  for_each([&](const Element& field) {
    if (field.deadline < now) names.emplace_back(field.name);
  });
  return names;
}

std::vector<std::string> Hash::due_among(std::span<const std::string_view> names, UnixMs now) const {
  std::vector<std::string> due;
  for (const std::string_view name : names) {
    if (find(name).value_or(Field{}).deadline < now) due.emplace_back(name);
  }
  std::ranges::sort(due);
  due.erase(std::unique(due.begin(), due.end()), due.end());
  return due;
}

size_t Hash::count_undue(UnixMs now) const {
  RK_CHECK(boxed());
  return size() - box<MemberBox>().members.table().count_due(now);
}

void Hash::for_each_undue(UnixMs now, Visitor visit) const {
  RK_CHECK(boxed());
  box<MemberBox>().members.table().visit_undue(now, [visit](const Member& member) {
    visit(to_element(member));
    return true;
  });
}

void Hash::sample_undue(UnixMs now, size_t count, Repeats repeats, Visitor visit) const {
  const size_t undue = count_undue(now);
  // Drawing until one will do is the quickest, unless few would.
  if (undue >= size() / 64 && count <= undue / 64) {
    std::unordered_set<const Member*> drawn;
    while (count > 0) {
      const Member* member = box<MemberBox>().members.table().random();
      if (member->deadline() < now || (repeats == Repeats::kNo && !drawn.insert(member).second)) continue;
      visit(to_element(*member));
      --count;
    }
    return;
  }
  std::vector<Element> fields;
  for_each_undue(now, [&fields](const Element& field) { fields.push_back(field); });
  for (; count > 0; --count) {
    Element& drawn = fields[random_below(fields.size())];
    visit(drawn);
    if (repeats == Repeats::kYes) continue;
    drawn = fields.back();
    fields.pop_back();
  }
}

void Hash::make_room_for_deadlines() {
  if (packs_deadlines()) return;
  if (empty()) {
    pack({}, kDeadlinePart);
  } else {
    const size_t old_size = bytes().size();
    const size_t growth = sizeof(UnixMs) + PackedStrings(bytes()).bytes_per_part();
    PackedStrings::add_deadlines(resize(old_size + growth), old_size);
    note_packed_deadlines();
  }
  count_more_changes(-1);  // The content is the same.
}

void Hash::replace_piece(PackedPlace place, MemberPart part, const Piece& piece) {
  const PackedStrings packed(bytes());
  const size_t offset = packed.offset_of(place, part);
  const size_t old_size = packed.offset_of(place, part + 1) - offset;
  char* data = piece.size() == old_size ? change_bytes() : splice(offset, old_size, piece.size()) - offset;
  PackedStrings::put(data, place, part, piece);
}

void Hash::retime(PackedPlace place, UnixMs deadline) {
  const UnixMs old_deadline = PackedStrings(bytes()).deadline(place);
  replace_piece(place, kDeadlinePart, Piece::of_deadline(deadline));
  PackedStrings::note_deadline(refit(bytes().size()), old_deadline, deadline);
}

void Hash::load(std::span<const Element> batch, size_t total) {
  if (batch.empty()) return;
  if (boxed() || total > kMaxPackedCount || !fit_packed(batch)) {
    change_table(total).insert_all(batch);
  } else if (empty()) {
    const auto is_timed = [](const Element& field) { return field.deadline != kNever; };
    pack(batch, std::ranges::any_of(batch, is_timed) ? kDeadlinePart : kValuePart);
  } else {
    for (const Element& field : batch) set(field);
  }
}

}  // namespace rk
