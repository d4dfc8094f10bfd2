// The bytes of a small hash or set. After a two-byte header come either
//
//   strings    a tag per member | its name's size, and its value's in a hash | names and values, back to back
//   integers   the numbers in rising order, each as wide as the widest needs
//
// A tag is a byte of the name's hash, so a search is a memchr over the tags and a sum over the sizes.
//
// The classes are views. Their static functions edit bytes for which the caller has made room.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "redkite/base/bytes.hpp"
#include "redkite/types/box.hpp"

namespace rk {

struct PackedHeader {
  static PackedHeader of(std::string_view bytes) {
    return bytes.empty() ? PackedHeader{} : load<PackedHeader>(bytes.data());
  }

  uint16_t count : 11;
  uint16_t width : 4;  // Bytes per integer, or sizes per string member.
  uint16_t integers : 1;
};
static_assert(sizeof(PackedHeader) == 2);

class PackedStrings {
 public:
  struct Place {
    size_t index;
    size_t offset;  // Of the name.
  };

  explicit PackedStrings(std::string_view bytes) : PackedStrings(bytes.data(), PackedHeader::of(bytes)) {}

  size_t size() const { return count_; }

  Element at(Place place) const {
    const uint8_t* sizes = sizes_of(place.index);
    const char* name = data_ + place.offset;
    return {{name, sizes[0]}, {name + sizes[0], width_ == 2 ? sizes[1] : size_t{0}}};
  }
  Place place_of(size_t index) const { return advance(first(), index); }

  [[gnu::always_inline]] std::optional<Place> find(std::string_view name, uint64_t hash) const {
    if (count_ == 0) return std::nullopt;
    const std::string_view tags(data_ + kTagsAt, count_);
    const auto tag = static_cast<char>(hash);
    Place place = first();
    for (size_t index = tags.find(tag); index != tags.npos; index = tags.find(tag, index + 1)) {
      place = advance(place, index);
      if (at(place).name == name) return place;
    }
    return std::nullopt;
  }

  void for_each(FunctionRef<void(const Element&)> visit) const {
    for (Place place = first(); place.index < count_; ++place.index) {
      const Element element = at(place);
      place.offset += element.name.size() + element.value.size();
      visit(element);
    }
  }

  // What one member adds to the size.
  static size_t bytes_for(const Element& element, bool with_values) {
    return 2 + element.name.size() + (with_values ? 1 + element.value.size() : 0);
  }
  static void write(char* data, std::span<const Element> elements, bool with_values);
  static void append(char* data, size_t old_size, const Element& element, uint64_t hash);
  // Gives the new size.
  static size_t erase(char* data, size_t old_size, Place place);
  static void set_value_size(char* data, size_t index, size_t size);

 private:
  static constexpr size_t kTagsAt = sizeof(PackedHeader);

  PackedStrings(const char* data, PackedHeader header)
      : data_(data), count_(header.count), width_(header.width) {}
  explicit PackedStrings(char* data) : PackedStrings(data, load<PackedHeader>(data)) {}

  size_t sizes_at(size_t index) const { return kTagsAt + count_ + index * width_; }
  const uint8_t* sizes_of(size_t index) const {
    return reinterpret_cast<const uint8_t*>(data_) + sizes_at(index);
  }
  Place first() const { return {0, sizes_at(count_)}; }

  // Adds up eight sizes at a time, in four 16-bit lanes. Two sizes fit a byte, and all but the last member's
  // fit a lane.
  Place advance(Place from, size_t index) const {
    const uint8_t* size = sizes_of(from.index);
    const uint8_t* end = sizes_of(index);
    uint64_t lanes = 0;
    for (; end - size >= 8; size += 8) {
      const auto word = load<uint64_t>(size);
      lanes += (word + (word >> 8)) & 0x00ff00ff00ff00ff;
    }
    size_t offset = from.offset + (lanes * 0x0001000100010001 >> 48);
    for (; size != end; ++size) offset += *size;
    return {index, offset};
  }

  // Fills in a member that the header counts already, and gives the offset after it.
  size_t put(char* data, Place place, const Element& element, uint64_t hash) const;

  const char* data_;
  size_t count_;
  size_t width_;
};

// The bytes must be an entry's value: reading a number also reads up to five bytes before them.
class PackedIntegers {
 public:
  explicit PackedIntegers(std::string_view bytes) : data_(bytes.data()), header_(PackedHeader::of(bytes)) {}

  size_t size() const { return header_.count; }
  size_t width() const { return header_.width; }
  size_t offset_of(size_t index) const { return bytes_for(index, width()); }

  // Loads the word that ends with the number, so that one shift both drops the rest and extends the sign.
  int64_t at(size_t index) const {
    return load<int64_t>(data_ + offset_of(index + 1) - sizeof(int64_t)) >> (64 - 8 * width());
  }

  // The index of the first number that is not smaller. It has no branch on the data to mispredict.
  size_t lower_bound(int64_t number) const {
    if (size() == 0) return 0;
    size_t low = 0;
    for (size_t span = size(); span > 1; span -= span / 2) low += at(low + span / 2) < number ? span / 2 : 0;
    return low + (at(low) < number ? 1 : 0);
  }
  bool holds_at(size_t index, int64_t number) const { return index < size() && at(index) == number; }

  static size_t width_for(int64_t number) {
    return std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number)) / 8 + 1;
  }
  static size_t bytes_for(size_t count, size_t width) { return sizeof(PackedHeader) + count * width; }
  static void write(char* data, std::span<const int64_t> sorted, size_t width);

 private:
  const char* data_;
  PackedHeader header_;
};

inline void add_to_packed_count(char* data, int more) {
  auto header = load<PackedHeader>(data);
  header.count += more;
  store(data, header);
}

}  // namespace rk
