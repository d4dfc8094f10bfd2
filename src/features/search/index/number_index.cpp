#include "features/search/index/number_index.hpp"

namespace rk::search {

size_t NumberIndex::rough_count(double min, double max) const {
  if (min > max) return 0;
  return SortedChunks<Item>::rough_distance(sorted_.lower_bound({min, 0}),
                                            sorted_.lower_bound({max, kNoDoc}));
}

void NumberIndex::update(DocId doc, std::span<const double> old_values, std::span<const double> new_values) {
  for (const double value : old_values) {
    if (const auto at = sorted_.find({value, doc}); at != sorted_.end()) sorted_.erase(at);
  }
  if (new_values.empty()) return firsts_.erase(doc);
  firsts_.change(doc) = new_values[0];
  sorted_.insert({new_values[0], doc});
  for (const double value : new_values.subspan(1)) {
    if (!sorted_.contains({value, doc})) sorted_.insert({value, doc});
  }
}

}  // namespace rk::search
