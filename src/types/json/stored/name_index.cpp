#include "types/json/stored/name_index.hpp"

#include <bit>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"

namespace rk::json {
namespace {

constexpr size_t kNamesPerBucket = 16;

}  // namespace

size_t NameIndex::bucket_of(uint32_t hash) const {
  const size_t mask = std::bit_ceil(buckets_.size()) - 1;
  return (hash & mask) < buckets_.size() ? hash & mask : hash & mask >> 1;
}

void NameIndex::add(std::string_view name, uint32_t piece) {
  if (buckets_.empty()) buckets_.emplace_back();
  const uint32_t hash = hash_of(name);
  Bucket& bucket = buckets_[bucket_of(hash)];
  if (bucket.size() == bucket.capacity()) bucket.reserve(bucket.size() + kNamesPerBucket / 2);
  bucket.push_back({hash, piece});
  if (++size_ > kNamesPerBucket * buckets_.size()) split_next_bucket();
}

void NameIndex::split_next_bucket() {
  const size_t bit = std::bit_floor(buckets_.size());
  Bucket& full = buckets_[buckets_.size() - bit];
  const auto leaving = std::partition(full.begin(), full.end(),
                                      [bit](const Mention& mention) { return (mention.hash & bit) == 0; });
  Bucket added(leaving, full.end());
  full = Bucket(full.begin(), leaving);
  buckets_.push_back(std::move(added));
}

void NameIndex::remove(std::string_view name, uint32_t piece) {
  const uint32_t hash = hash_of(name);
  Bucket& bucket = buckets_[bucket_of(hash)];
  const auto found = std::find(bucket.begin(), bucket.end(), Mention{hash, piece});
  RK_CHECK(found != bucket.end());
  *found = bucket.back();
  bucket.pop_back();
  if (bucket.size() < bucket.capacity() / 4) bucket = Bucket(bucket.begin(), bucket.end());
  --size_;
}

void NameIndex::find(std::string_view name, FunctionRef<bool(uint32_t)> holds) const {
  if (size_ == 0) return;
  const uint32_t hash = hash_of(name);
  for (const Mention& mention : buckets_[bucket_of(hash)]) {
    if (mention.hash == hash && holds(mention.piece)) return;
  }
}

void NameIndex::compact(Relocator& relocator) {
  relocator.for_each(1, [&](size_t) { relocate(relocator, buckets_); });
  relocator.for_each(buckets_.size(), [&](size_t i) { relocate(relocator, buckets_[i]); });
}

bool NameIndex::release_some(size_t& budget) {
  for (; budget > 0 && !buckets_.empty(); --budget) buckets_.pop_back();
  return buckets_.empty();
}

}  // namespace rk::json
