// A run is up to 128 elements, in the order of their indexes, as plain bytes:
//
//   header | each index, less the first | each cell's tag | each cell's bytes
//
// Indexes take as many bytes as the last one needs, and none at all if there is no gap between them. So an
// element costs one byte beside its value in a dense array, and at most nine in a sparse one.
//
// A position counts the elements of a run from 0. No bytes at all are an empty run.
#pragma once

#include <algorithm>
#include <span>

#include "types/array/cell.hpp"

namespace rk::arrays {

inline constexpr uint64_t kLastIndex = UINT64_MAX - 1;

// Indexes from `start` to `end`, with both. If `start` is the greater, they count down.
struct Range {
  uint64_t start;
  uint64_t end;

  bool descends() const { return start > end; }
  uint64_t low() const { return std::min(start, end); }
  uint64_t high() const { return std::max(start, end); }
  uint64_t size() const { return high() - low() + 1; }
};
inline constexpr Range kEveryIndex{0, kLastIndex};

// The positions from `from` up to, and not with, `to`.
struct Positions {
  size_t from;
  size_t to;

  size_t size() const { return to - from; }
};

class Run {
 public:
  static constexpr size_t kMostItems = 128;
  using Items = std::array<Item, kMostItems>;

  struct [[gnu::packed]] Header {
    uint64_t first_index;
    uint8_t count;
    uint8_t index_width;
    bool has_long_text;
  };

  explicit Run(std::string_view bytes = "") : bytes_(bytes) {
    if (bytes.empty()) return;
    const auto header = load<Header>(bytes.data());
    first_index_ = header.first_index;
    count_ = header.count;
    index_width_ = header.index_width;
    has_long_text_ = header.has_long_text;
  }

  std::string_view bytes() const { return bytes_; }
  size_t count() const { return count_; }
  bool is_dense() const { return index_width_ == 0; }

  uint64_t index_at(size_t position) const {
    if (is_dense()) return first_index_ + position;
    const char* const end = bytes_.data() + sizeof(Header) + (position + 1) * index_width_;
    return first_index_ + (load<uint64_t>(end - sizeof(uint64_t)) >> (64 - 8 * index_width_));
  }
  uint64_t last_index() const { return index_at(count_ - 1); }
  // How many elements have a lower index.
  size_t count_below(uint64_t index) const {
    if (index <= first_index_) return 0;
    return is_dense() ? std::min(index - first_index_, count_) : search_below(index);
  }
  Positions positions_in(Range range) const {
    const size_t from = count_below(range.low());
    if (range.start != range.end) return {from, count_below(range.high() + 1)};
    return {from, from < count_ && index_at(from) == range.start ? from + 1 : from};
  }

  Cell cell_at(size_t position) const {
    const char* data = bytes_.data() + offset_of(position);
    return Cell::read(tags()[position], data);
  }
  // These two call visit(item) until that returns false, and say whether they got to the end.
  bool walk_up(Positions positions, auto&& visit) const {
    const char* data = bytes_.data() + offset_of(positions.from);
    const uint8_t* const all_tags = tags();
    for (size_t at = positions.from; at < positions.to; ++at) {
      if (!visit(Item{index_at(at), Cell::read(all_tags[at], data)})) return false;
    }
    return true;
  }
  bool walk_down(Positions positions, auto&& visit) const {
    Items room;
    const std::span<const Item> items = unpack(positions, room);
    return std::all_of(items.rbegin(), items.rend(), visit);
  }
  std::span<const Item> unpack(Positions positions, Items& room) const;
  // The quick way to change an element whose size stays. `writable` is the run's own bytes. Says if it did.
  bool try_to_overwrite(const Item& item, char* writable) const;

 private:
  friend class Splice;

  size_t tags_offset() const { return sizeof(Header) + count_ * index_width_; }
  const uint8_t* tags() const { return reinterpret_cast<const uint8_t*>(bytes_.data() + tags_offset()); }
  size_t search_below(uint64_t index) const;
  // Where a cell's bytes start. The position may be count().
  size_t offset_of(size_t position) const;
  // The same, for a position at or after one whose offset is known.
  size_t offset_after(Positions skipped, size_t offset) const;

  std::string_view bytes_;
  uint64_t first_index_ = 0;
  size_t count_ = 0;
  size_t index_width_ = 0;
  bool has_long_text_ = false;
};

// A plan to replace some of a run's elements with others, whose indexes ascend and belong in that place.
class Splice {
 public:
  Splice(const Run& run, Positions removed, std::span<const Item> added = {});
  // The new elements replace all that lie from the first one's index to the last one's.
  static Splice to_put(const Run& run, std::span<const Item> added) {
    return {run, run.positions_in({added.front().index, added.back().index}), added};
  }

  Positions removed() const { return removed_; }
  // Of the result.
  size_t count() const { return count_; }
  size_t size() const { return size_; }
  // Whether the result is small enough to be one run. A change may move all of a run's bytes.
  bool fits() const;

  // `from` is where the run's bytes are by now. It may be the same as `to`.
  void write(const char* from, char* to) const;

 private:
  uint64_t new_index_at(size_t position) const;
  size_t pack_indexes(const char* from, char* to) const;

  Run run_;
  Positions removed_;
  std::span<const Item> added_;
  size_t removed_start_;  // Where the bytes of the removed cells lie.
  size_t removed_end_;
  size_t added_bytes_ = 0;
  size_t count_;
  size_t size_ = 0;
  uint64_t first_index_ = 0;
  size_t index_width_ = 0;
};

}  // namespace rk::arrays
