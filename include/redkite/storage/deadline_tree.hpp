// Finds the segment of a Table that falls due first, without looking at the others.
//
// A segment holds the positions that share their first `depth` bits, so it is a leaf of the binary tree of
// those bits. Each node keeps the earliest deadline below it. Nodes are numbered as in a binary heap, by a 1
// and then their bits:
//
//   1: 20 --+-- 10: 35                    This table has three segments, for the positions that begin with
//           +-- 11: 20 --+-- 110: 90      0, 10 and 11. They fall due at 35, 90 and 20, and following the
//                        +-- 111: 20      20s from the root leads to the last.
//
// Nodes below a leaf mean nothing. So a split or merge needs only `set` for each new segment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "redkite/base/time.hpp"

namespace rk {

class DeadlineTree {
 public:
  UnixMs earliest() const { return root_; }
  UnixMs at(uint64_t position, unsigned depth) const { return node(number_of(position, depth)); }
  size_t memory_bytes() const { return nodes_.capacity() * sizeof(UnixMs); }

  // No leaf may be deeper than this.
  void set_depth(unsigned depth) {
    nodes_.resize((size_t{2} << depth) - kFirstChild, kNever);
    nodes_.shrink_to_fit();
  }

  void set(uint64_t position, unsigned depth, UnixMs deadline) {
    for (size_t number = number_of(position, depth); number >= kFirstChild; number /= 2) {
      nodes_[number - kFirstChild] = deadline;
      deadline = std::min(deadline, node(number ^ 1));
    }
    root_ = deadline;
  }

  // A position in the leaf that falls due first. `is_leaf(position, depth)` says where the tree ends.
  uint64_t find_earliest(auto is_leaf) const {
    uint64_t position = 0;
    for (unsigned depth = 0; !is_leaf(position, depth); ++depth) {
      const uint64_t upper_half = position | uint64_t{1} << (63 - depth);
      if (at(upper_half, depth + 1) < at(position, depth + 1)) position = upper_half;
    }
    return position;
  }

 private:
  static constexpr size_t kFirstChild = 2;

  // In two shifts, because one by 64 is undefined.
  static size_t number_of(uint64_t position, unsigned depth) {
    return size_t{1} << depth | position >> 1 >> (63 - depth);
  }
  UnixMs node(size_t number) const { return number < kFirstChild ? root_ : nodes_[number - kFirstChild]; }

  UnixMs root_ = kNever;  // Apart from the rest, so that a table of one segment allocates nothing here.
  std::vector<UnixMs> nodes_;
};

}  // namespace rk
