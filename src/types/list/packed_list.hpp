// Up to 255 neighbouring elements of a list, packed:
//
//   element 0, element 1, ...   size 0, size 1, ...   count:1
//
// Each size is one byte. They sit together, so that finding an element adds up a cache line or two instead of
// stepping through the data. An element of 240 bytes or more has the size 255, and starts with its true size
// in four bytes. An integer is kept in one to eight bytes, and has 240 added to that size. No bytes at all
// are a packed list of no elements.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "redkite/base/bytes.hpp"
#include "types/common/packed_number.hpp"
#include "types/list/list.hpp"

namespace rk {

// An element as a packed list keeps it. It is a view of the packed list, or of the text that it was made
// from.
class PackedElement {
 public:
  static constexpr uint8_t kNumber = 240;
  static constexpr uint8_t kLong = 255;

  explicit PackedElement(std::string_view text)
      : PackedElement(text.size() < kNumber ? text.size() : kLong, text) {
    if (const std::optional<int64_t> number = number_to_pack(text))
      *this = PackedElement(*number, signed_width(*number));
  }
  static PackedElement read(uint8_t size_byte, const char* data) {
    if (size_byte < kNumber) [[likely]]
      return {size_byte, {data, size_byte}};
    if (size_byte == kLong) return {kLong, {data + sizeof(uint32_t), load<uint32_t>(data)}};
    return PackedElement(load_signed(data, size_byte - kNumber), size_byte - kNumber);
  }

  uint8_t size_byte() const { return size_byte_; }
  // Apart from the size byte.
  size_t stored_size() const {
    if (is_number()) return size_byte_ - kNumber;
    return text_.size() + (size_byte_ == kLong ? sizeof(uint32_t) : 0);
  }
  StoredText text() const { return is_number() ? StoredText(number_) : StoredText(text_); }
  void write(char* to) const;

  // Looks at the last bytes first: a list's elements often share a size and a prefix.
  bool operator==(const PackedElement& other) const {
    if (size_byte_ != other.size_byte_) return false;
    if (is_number()) return number_ == other.number_;
    const std::string_view a = text_;
    const std::string_view b = other.text_;
    if (a.size() < 4) return a.empty() || (a.back() == b.back() && a == b);
    return load<uint32_t>(a.end() - 4) == load<uint32_t>(b.end() - 4) && a == b;
  }

 private:
  PackedElement(size_t size_byte, std::string_view text) : size_byte_(size_byte), text_(text) {}
  explicit PackedElement(int64_t number, size_t width) : size_byte_(kNumber + width), number_(number) {}

  bool is_number() const { return size_byte_ >= kNumber && size_byte_ != kLong; }

  uint8_t size_byte_;
  std::string_view text_;
  int64_t number_ = 0;
};

// Indexes into a packed list, highest first, so that erasing one leaves the others true.
struct Matches {
  size_t size() const { return count; }
  const uint8_t* begin() const { return indexes; }
  const uint8_t* end() const { return indexes + count; }

  uint8_t indexes[UINT8_MAX];
  size_t count = 0;
};

class PackedList {
 public:
  static constexpr size_t kMaxCount = UINT8_MAX;

  explicit PackedList(std::string_view bytes)
      : data_(bytes.data()),
        count_(bytes.empty() ? 0 : static_cast<uint8_t>(bytes.back())),
        data_bytes_(bytes.empty() ? 0 : bytes.size() - count_ - 1) {}

  size_t count() const { return count_; }
  size_t data_bytes() const { return data_bytes_; }
  // `index` may be count().
  size_t offset_of(size_t index) const;

  StoredText at(size_t index) const {
    size_t offset = offset_of(index);
    return read(index, offset).text();
  }

  // Up to `limit` elements that equal `element`: those nearest to an end.
  Matches find(End from, size_t limit, const PackedElement& element) const;

  // Calls visit(index, element) for the indexes in [first, last), starting at either end, until it returns
  // false. Returns whether it never did.
  template <class Visit>
  bool walk(End from, size_t first, size_t last, Visit visit) const {
    size_t offset = offset_of(from == End::kFront ? first : last);
    if (from == End::kFront) {
      for (size_t index = first; index < last; ++index) {
        if (!visit(index, read(index, offset))) return false;
      }
      return true;
    }
    for (size_t index = last; index-- > first;) {
      offset = sizes()[index] == PackedElement::kLong ? offset_of(index)
                                                      : offset - sizes()[index] % PackedElement::kNumber;
      if (size_t start = offset; !visit(index, read(index, start))) return false;
    }
    return true;
  }

 private:
  const uint8_t* sizes() const { return reinterpret_cast<const uint8_t*>(data_ + data_bytes_); }

  // Moves `offset` on to the next element.
  PackedElement read(size_t index, size_t& offset) const {
    const PackedElement element = PackedElement::read(sizes()[index], data_ + offset);
    offset += element.stored_size();
    return element;
  }

  const char* data_;
  size_t count_;
  size_t data_bytes_;
};

// A planned change to a packed list: some elements go, and one may take their place. It keeps only offsets,
// so the run may move before the change is written.
class Splice {
 public:
  Splice(const PackedList& packed, size_t first, size_t removed,
         std::optional<std::string_view> added = std::nullopt);

  // Of the result.
  size_t count() const { return old_count_ - removed_ + (added_ ? 1 : 0); }
  size_t size() const { return old_data_bytes_ + data_growth() + count() + 1; }

  ptrdiff_t data_growth() const { return (added_ ? added_->stored_size() : 0) - (cut_end_ - cut_begin_); }
  // Whether it is less work to move the data before the change than the data after it.
  bool is_near_front() const { return cut_begin_ < old_data_bytes_ - cut_end_; }

  // Writes the result at `to`, given the packed list at `from`. The two may overlap in any way.
  void write(const char* from, char* to) const;

 private:
  size_t first_;
  size_t removed_;
  std::optional<PackedElement> added_;
  size_t old_count_;
  size_t old_data_bytes_;
  size_t cut_begin_;
  size_t cut_end_;
};

}  // namespace rk
