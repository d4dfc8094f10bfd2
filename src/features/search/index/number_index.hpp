// The values of a numeric field, or the geohashes of a geo field: by document, and in order.
#pragma once

#include <compare>
#include <span>

#include "features/search/index/column.hpp"
#include "types/common/sorted_chunks.hpp"

namespace rk::search {

class NumberIndex {
 public:
  // The first value of each document.
  const Column<double>& firsts() const { return firsts_; }
  // Whether no document has several, so that `firsts` tells all.
  bool has_only_firsts() const { return sorted_.size() == firsts_.size(); }
  size_t size() const { return sorted_.size(); }
  size_t memory_bytes() const { return firsts_.memory_bytes() + sorted_.size() * sizeof(Item); }

  // Both ends are included.
  size_t rough_count(double min, double max) const;
  // It goes on while the visitor returns true.
  void visit(double min, double max, auto visitor) const {
    auto at = sorted_.lower_bound({min, 0});
    while (at != sorted_.end() && at->value <= max && visitor(at->value, at->doc)) ++at;
  }

  // The value that has this many before it, or after it. There must be more than that many.
  double nth_least(size_t count) const {
    auto at = sorted_.begin();
    while (count-- > 0) ++at;
    return at->value;
  }
  double nth_greatest(size_t count) const {
    auto at = sorted_.end();
    while (count-- > 0) --at;
    return (--at)->value;
  }

  // No value is NaN. `old_values` must include all that the document had, and may include others.
  void update(DocId doc, std::span<const double> old_values, std::span<const double> new_values);

  bool release_some() { return firsts_.release_some() && sorted_.release_some(); }

 private:
  struct Item {
    auto operator<=>(const Item&) const = default;

    double value;
    DocId doc;
  };

  Column<double> firsts_;
  SortedChunks<Item> sorted_;
};

}  // namespace rk::search
