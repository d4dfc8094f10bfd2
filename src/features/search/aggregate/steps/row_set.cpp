#include "features/search/aggregate/steps/row_set.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"

namespace rk::search::aggregate {

size_t RowSet::add(Row values, Arena& arena) {
  if (size_ * 2 >= buckets_.size()) grow();
  const auto hash = static_cast<uint32_t>(expression::hash(values));
  const auto are_equal = [](Value a, Value b) {
    return a.is_text() && b.is_text() ? same_bytes(a.text(), b.text()) : order(a, b) == 0;
  };
  size_t place = hash & (buckets_.size() - 1);
  for (; buckets_[place].number != kEmpty; place = (place + 1) & (buckets_.size() - 1)) {
    const Bucket bucket = buckets_[place];
    if (bucket.hash == hash &&
        std::equal(values.begin(), values.end(), row(bucket.number).begin(), are_equal)) {
      return bucket.number;
    }
  }
  buckets_[place] = {hash, static_cast<uint32_t>(size_)};
  for (const Value value : values) cells_.push_back(value.kept_in(arena));
  return size_++;
}

void RowSet::grow() {
  std::vector<Bucket> larger(std::max<size_t>(buckets_.size() * 2, 32));
  for (const Bucket bucket : buckets_) {
    if (bucket.number == kEmpty) continue;
    size_t place = bucket.hash & (larger.size() - 1);
    while (larger[place].number != kEmpty) place = (place + 1) & (larger.size() - 1);
    larger[place] = bucket;
  }
  buckets_ = std::move(larger);
}

}  // namespace rk::search::aggregate
