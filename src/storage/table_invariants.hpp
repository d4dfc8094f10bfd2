// What is true of a Table between any two of its calls. Part of table.cpp.
#pragma once

#include "storage/table_shape.hpp"

namespace rk {

template <class R>
void Table<R>::check_invariants() const {
  Segment sum{};
  size_t deepest = 0;
  size_t bytes = 0;
  visit_segments([&](Segment& segment) {
    check_segment(segment);
    sum.size += segment.size;
    sum.timed += segment.timed;
    sum.evictable += segment.evictable;
    sum.timed_evictable += segment.timed_evictable;
    sum.earliest = std::min(sum.earliest, segment.earliest);
    deepest += segment.depth == directory_.depth ? 1 : 0;
    bytes += segment.bytes();
    return true;
  });
  RK_CHECK(sum.size == size_ && sum.timed == timed_);
  RK_CHECK(sum.evictable == evictable_ && sum.timed_evictable == timed_evictable_);
  RK_CHECK(sum.earliest == earliest());
  RK_CHECK(bytes == segment_bytes_ && deepest == deepest_segments_);
  RK_CHECK(directory_.slots.empty() || (deepest > 0 && directory_.slots.size() == 1U << directory_.depth));
}

template <class R>
void Table<R>::check_segment(Segment& segment) const {
  const SegmentRef ref(&segment);
  const size_t span = directory_.span_of(segment);
  const size_t first_slot = directory_.index_of(segment.position) / span * span;
  for (const SegmentRef slot : std::span(directory_.slots).subspan(first_slot, span)) RK_CHECK(slot == ref);
  RK_CHECK(segment.directory == &directory_);
  RK_CHECK(segment.size < segment.bucket_count * Bucket::kSlots);  // So an insertion finds a free slot.
  RK_CHECK(deadlines_.at(segment.position, segment.depth) == segment.earliest);

  Segment counted{};
  std::array<size_t, kMaxBuckets> passed_by{};
  for (unsigned index = 0; index < segment.bucket_count; ++index) {
    const Bucket& bucket = ref.bucket(index);
    for (const unsigned slot : bucket.free()) RK_CHECK(((bucket.timed | bucket.evictable) >> slot & 1) == 0);
    for (const unsigned slot : bucket.used()) {
      const R& record = *static_cast<R*>(bucket.at(slot));
      const uint64_t hash = hash_of(record.key());
      RK_CHECK(find(record.key(), hash) == &record);
      RK_CHECK((bucket.timed >> slot & 1) == record.has_deadline());
      RK_CHECK((bucket.evictable >> slot & 1) != record.pinned());
      RK_CHECK(std::max(bucket.earliest(), segment.earliest) <= record.due_at());
      RK_CHECK(!std::same_as<R, Member> || !record.has_deadline() || record.deadline() <= segment.latest);
      for (unsigned full = ref.home_of(hash * salt_); full != index; full = ref.after(full))
        ++passed_by[full];
    }
    for ([[maybe_unused]] const unsigned slot : bucket.used()) ++counted.size;
    counted.timed += std::popcount(bucket.timed);
    counted.evictable += std::popcount(bucket.evictable);
    counted.timed_evictable += std::popcount<uint8_t>(bucket.timed & bucket.evictable);
  }
  for (unsigned index = 0; index < segment.bucket_count; ++index) {
    const uint8_t overflow = ref.bucket(index).overflow;
    RK_CHECK(overflow == passed_by[index] || overflow == Bucket::kOverflowUnknown);
  }
  RK_CHECK(counted.size == segment.size && counted.timed == segment.timed);
  RK_CHECK(counted.evictable == segment.evictable && counted.timed_evictable == segment.timed_evictable);
}

}  // namespace rk
