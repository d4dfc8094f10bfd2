#include "types/packed_members.hpp"

#include "redkite/base/hash.hpp"

namespace rk {
namespace {

void shift(char* data, size_t begin, size_t end, ptrdiff_t distance) {
  std::memmove(data + begin + distance, data + begin, end - begin);
}

PackedHeader header_for(size_t count, size_t width, bool integers) {
  return {static_cast<uint16_t>(count), static_cast<uint16_t>(width), integers};
}

}  // namespace

size_t PackedStrings::put(char* data, Place place, const Element& element, uint64_t hash) const {
  data[kTagsAt + place.index] = static_cast<char>(hash);
  store<uint8_t>(data + sizes_at(place.index), element.name.size());
  const size_t value_at = place.offset + element.name.copy(data + place.offset, element.name.size());
  if (width_ == 1) return value_at;
  store<uint8_t>(data + sizes_at(place.index) + 1, element.value.size());
  return value_at + element.value.copy(data + value_at, element.value.size());
}

void PackedStrings::write(char* data, std::span<const Element> elements, bool with_values) {
  store(data, header_for(elements.size(), with_values ? 2 : 1, false));
  const PackedStrings packed(data);
  Place place = packed.first();
  for (const Element& element : elements) {
    place = {place.index + 1, packed.put(data, place, element, hash_of(element.name))};
  }
}

void PackedStrings::append(char* data, size_t old_size, const Element& element, uint64_t hash) {
  const PackedStrings old(data);
  const size_t index_growth = 1 + old.width_;
  shift(data, old.first().offset, old_size, index_growth);
  shift(data, old.sizes_at(0), old.first().offset, 1);
  add_to_packed_count(data, 1);
  PackedStrings(data).put(data, {old.count_, old_size + index_growth}, element, hash);
}

size_t PackedStrings::erase(char* data, size_t old_size, Place place) {
  const PackedStrings old(data);
  const Element element = old.at(place);
  const size_t text_size = element.name.size() + element.value.size();
  const ptrdiff_t index_loss = 1 + old.width_;
  const ptrdiff_t loss = index_loss + text_size;
  shift(data, kTagsAt + place.index + 1, old.sizes_at(place.index), -1);
  shift(data, old.sizes_at(place.index + 1), place.offset, -index_loss);
  shift(data, place.offset + text_size, old_size, -loss);
  add_to_packed_count(data, -1);
  return old_size - loss;
}

void PackedStrings::set_value_size(char* data, size_t index, size_t size) {
  store<uint8_t>(data + PackedStrings(data).sizes_at(index) + 1, size);
}

void PackedIntegers::write(char* data, std::span<const int64_t> sorted, size_t width) {
  store(data, header_for(sorted.size(), width, true));
  for (size_t i = 0; i < sorted.size(); ++i) std::memcpy(data + bytes_for(i, width), &sorted[i], width);
}

}  // namespace rk
