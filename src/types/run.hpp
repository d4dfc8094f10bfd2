// Up to 255 neighbouring elements of a list, packed:
//
//   element 0, element 1, ...   size 0, size 1, ...   count:1
//
// Each size is one byte. They sit together, so that finding an element adds up a cache line or two instead of
// stepping through the data. An element of 255 bytes or more has the size 255, and starts with its true size
// in four bytes. No bytes at all are a run of no elements.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "redkite/base/bytes.hpp"
#include "redkite/types/list.hpp"

namespace rk {

// Looks at the last bytes first: a list's elements often share a size and a prefix.
inline bool same_element(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() < 4) return a.empty() || (a.back() == b.back() && a == b);
  return load<uint32_t>(a.end() - 4) == load<uint32_t>(b.end() - 4) && a == b;
}

// Indexes into a run, highest first, so that erasing one leaves the others true.
struct Matches {
  size_t size() const { return count; }
  const uint8_t* begin() const { return indexes; }
  const uint8_t* end() const { return indexes + count; }

  uint8_t indexes[UINT8_MAX];
  size_t count = 0;
};

class Run {
 public:
  static constexpr size_t kMaxCount = UINT8_MAX;
  static constexpr uint8_t kLong = UINT8_MAX;

  explicit Run(std::string_view bytes)
      : data_(bytes.data()),
        count_(bytes.empty() ? 0 : static_cast<uint8_t>(bytes.back())),
        data_bytes_(bytes.empty() ? 0 : bytes.size() - count_ - 1) {}

  // The bytes that an element takes, apart from its size byte.
  static size_t stored_size(std::string_view element) {
    return element.size() + (element.size() >= kLong ? sizeof(uint32_t) : 0);
  }

  size_t count() const { return count_; }
  size_t data_bytes() const { return data_bytes_; }
  // `index` may be count().
  size_t offset_of(size_t index) const;

  std::string_view at(size_t index) const {
    size_t offset = offset_of(index);
    return read(index, offset);
  }

  // Up to `limit` elements that equal `element`: those nearest to an end.
  Matches find(End from, size_t limit, std::string_view element) const;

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
      offset = sizes()[index] == kLong ? offset_of(index) : offset - sizes()[index];
      if (size_t start = offset; !visit(index, read(index, start))) return false;
    }
    return true;
  }

 private:
  const uint8_t* sizes() const { return reinterpret_cast<const uint8_t*>(data_ + data_bytes_); }

  // Moves `offset` on to the next element.
  std::string_view read(size_t index, size_t& offset) const {
    size_t size = sizes()[index];
    if (size == kLong) [[unlikely]] {
      size = load<uint32_t>(data_ + offset);
      offset += sizeof(uint32_t);
    }
    offset += size;
    return {data_ + offset - size, size};
  }

  const char* data_;
  size_t count_;
  size_t data_bytes_;
};

// A planned change to a run: some elements go, and one may take their place. It keeps only offsets, so the
// run may move before the change is written.
class Splice {
 public:
  Splice(const Run& run, size_t first, size_t removed, std::optional<std::string_view> added = std::nullopt);

  // Of the result.
  size_t count() const { return old_count_ - removed_ + (added_ ? 1 : 0); }
  size_t size() const { return old_data_bytes_ + data_growth() + count() + 1; }

  ptrdiff_t data_growth() const { return (added_ ? Run::stored_size(*added_) : 0) - (cut_end_ - cut_begin_); }
  // Whether it is less work to move the data before the change than the data after it.
  bool is_near_front() const { return cut_begin_ < old_data_bytes_ - cut_end_; }

  // Writes the result at `to`, given the run at `from`. The two may overlap in any way.
  void write(const char* from, char* to) const;

 private:
  size_t first_;
  size_t removed_;
  std::optional<std::string_view> added_;
  size_t old_count_;
  size_t old_data_bytes_;
  size_t cut_begin_;
  size_t cut_end_;
};

}  // namespace rk
