// Gives each distinct row a number, counting from zero in the order in which they came.
#pragma once

#include "features/search/aggregate/steps/table.hpp"

namespace rk::search::aggregate {

class RowSet {
 public:
  explicit RowSet(size_t width) : width_(width) {}

  size_t size() const { return size_; }
  Row row(size_t number) const { return {cells_.data() + number * width_, width_}; }

  // A new row is copied, with what it points to going into `arena`.
  size_t add(Row values, Arena& arena);

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  struct Bucket {
    uint32_t hash = 0;
    uint32_t number = kEmpty;
  };

  void grow();

  size_t width_;
  size_t size_ = 0;
  std::vector<Value> cells_;
  std::vector<Bucket> buckets_;  // A power of two of them, at most half full, probed in line.
};

}  // namespace rk::search::aggregate
