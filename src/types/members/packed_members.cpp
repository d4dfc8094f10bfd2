#include "types/members/packed_members.hpp"

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"

namespace rk {
namespace {

void shift(char* data, size_t begin, size_t end, ptrdiff_t distance) {
  std::memmove(data + begin + distance, data + begin, end - begin);
}

Piece piece_of(const Element& element, size_t part) {
  if (part == kDeadlinePart) return Piece::of_deadline(element.deadline);
  return Piece::of_text(part == kNamePart ? element.name : element.value);
}

}  // namespace

size_t PackedStrings::add_up_wide(size_t offset, size_t count) const {
  uint16_t total = 0;  // Enough for kMostWideBytes, and the compiler adds eight of these at a time.
  for (size_t i = 0; i < count; ++i) total += Piece::size_of(load<int16_t>(data_ + offset + 2 * i));
  return total;
}

void PackedStrings::visit(Place place, size_t end, FunctionRef<void(const Element&)> visitor) const {
  if (is_wide()) return visit_as<int16_t>(place, end, visitor);
  visit_as<int8_t>(place, end, visitor);
}

template <class StoredCode>
void PackedStrings::visit_as(Place place, size_t end, FunctionRef<void(const Element&)> visitor) const {
  const char* code = data_ + codes_at(place.index);
  const char* const last_code = data_ + codes_at(end);
  const char* data = data_ + place.offset;
  const auto next = [&] {
    const Piece piece = Piece::read(load<StoredCode>(code), data);
    code += sizeof(StoredCode);
    data += piece.size();
    return piece;
  };
  const bool has_values = has(kValuePart);
  const bool has_deadlines = has(kDeadlinePart);
  while (code != last_code) {
    const StoredText name = next().text();
    const StoredText value = has_values ? next().text() : StoredText();
    visitor({name, value, has_deadlines ? next().deadline() : kNever});
  }
}

size_t PackedStrings::bytes_for(const Element& element, MemberPart last, Packing packing) {
  size_t size = 1;
  for (size_t part = 0; part <= last; ++part)
    size += static_cast<size_t>(packing) + piece_of(element, part).size();
  return size;
}

size_t PackedStrings::fill(char* data, Place place, const Element& element, uint64_t hash) const {
  data[tags_at_ + place.index] = static_cast<char>(hash);
  char* end = data + place.offset;
  for (size_t part = 0; part < width_; ++part) {
    const Piece piece = piece_of(element, part);
    put_code(data, place.index, part, piece.code());
    end = piece.write(end);
  }
  if (has(kDeadlinePart)) note_deadline(data, kNever, element.deadline);
  return end - data;
}

void PackedStrings::write(char* data, std::span<const Element> elements, MemberPart last, Packing packing) {
  store(data, PackedHeader{.count = static_cast<uint16_t>(elements.size()),
                           .wide = packing == Packing::kWide,
                           .width = static_cast<uint16_t>(last + 1)});
  if (last == kDeadlinePart) store(data + kFirstDeadlineAt, kNever);
  const PackedStrings packed(data);
  Place place = packed.first();
  for (const Element& element : elements) {
    place = {place.index + 1, packed.fill(data, place, element, hash_of(element.name))};
  }
}

void PackedStrings::append(char* data, size_t old_size, const Element& element, uint64_t hash) {
  const PackedStrings old(data);
  const size_t index_growth = old.index_bytes();
  shift(data, old.first().offset, old_size, index_growth);
  shift(data, old.codes_at(0), old.first().offset, 1);
  add_to_packed_count(data, 1);
  PackedStrings(data).fill(data, {old.count_, old_size + index_growth}, element, hash);
}

size_t PackedStrings::erase(char* data, size_t old_size, Place place) {
  const PackedStrings old(data);
  const UnixMs deadline = old.deadline(place);
  const size_t end = old.after(place).offset;
  const ptrdiff_t index_loss = old.index_bytes();
  const ptrdiff_t loss = index_loss + end - place.offset;
  shift(data, old.tags_at_ + place.index + 1, old.codes_at(place.index), -1);
  shift(data, old.codes_at(place.index + 1), place.offset, -index_loss);
  shift(data, end, old_size, -loss);
  add_to_packed_count(data, -1);
  if (deadline != kNever) note_deadline(data, deadline, kNever);
  return old_size - loss;
}

void PackedStrings::put(char* data, Place place, MemberPart part, const Piece& piece) {
  const PackedStrings packed(data);
  piece.write(data + packed.offset_of(place, part));
  packed.put_code(data, place.index, part, piece.code());
}

void PackedStrings::widen(char* data, size_t old_size) {
  const PackedStrings old(data);
  RK_CHECK(!old.is_wide());
  auto header = load<PackedHeader>(data);
  header.wide = 1;
  store(data, header);
  shift(data, old.first().offset, old_size, old.bytes_to_widen());
  char* codes = data + old.codes_at(0);
  for (size_t i = old.count_ * old.width_; i-- > 0;) store<int16_t>(codes + 2 * i, load<int8_t>(codes + i));
}

void PackedStrings::add_deadlines(char* data, size_t old_size) {
  const PackedStrings old(data);
  auto header = load<PackedHeader>(data);
  header.width = kDeadlinePart + 1;
  store(data, header);
  const PackedStrings timed(data);
  shift(data, old.first().offset, old_size, timed.first().offset - old.first().offset);
  for (size_t index = old.count_; index-- > 0;) {
    shift(data, old.codes_at(index), old.codes_at(index + 1), timed.codes_at(index) - old.codes_at(index));
    timed.put_code(data, index, kDeadlinePart, Piece::of_deadline(kNever).code());
  }
  shift(data, old.tags_at_, old.codes_at(0), timed.tags_at_ - old.tags_at_);
  store(data + kFirstDeadlineAt, kNever);
}

void PackedStrings::note_deadline(char* data, UnixMs from, UnixMs to) {
  const auto old_first = load<UnixMs>(data + kFirstDeadlineAt);
  UnixMs first = std::min(old_first, to);
  if (from == old_first && to > from) {
    const PackedStrings packed(data);
    first = to;
    for (Place place = packed.first(); place.index < packed.size() && first != old_first;
         place = packed.after(place)) {
      first = std::min(first, packed.deadline(place));
    }
  }
  store(data + kFirstDeadlineAt, first);
}

void PackedStrings::check_invariants(size_t size) const {
  UnixMs first_deadline = kNever;
  Place place = first();
  for (; place.index < count_; place = after(place)) {
    RK_CHECK(place.offset <= size && place_of(place.index).offset == place.offset);
    const StoredText name = piece(place, kNamePart).text();
    RK_CHECK(find(name, hash_of(name)).value_or(Place{.index = count_}).index == place.index);
    first_deadline = std::min(first_deadline, deadline(place));
  }
  RK_CHECK(place.offset == size);
  RK_CHECK(!is_wide() || count_ <= kMostWideMembers);
  RK_CHECK(!has(kDeadlinePart) || load<UnixMs>(data_ + kFirstDeadlineAt) == first_deadline);
}

void PackedIntegers::write(char* data, std::span<const int64_t> sorted, size_t width) {
  store(data, PackedHeader{.count = static_cast<uint16_t>(sorted.size()),
                           .width = static_cast<uint16_t>(width),
                           .integers = 1});
  for (size_t i = 0; i < sorted.size(); ++i) std::memcpy(data + bytes_for(i, width), &sorted[i], width);
}

}  // namespace rk
