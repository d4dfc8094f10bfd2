// How a Table grows and shrinks. Part of table.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <new>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/storage/table.hpp"

namespace rk {

inline constexpr size_t kMaxBuckets = Slab::kLargestSlot / sizeof(Bucket) - 1;
inline constexpr size_t kMaxSegmentRecords = kMaxBuckets * Bucket::kSlots;

// Loads, in percent. Segments fill at the same pace, so each draws its own limit; else they would all be
// rebuilt in the same moment.
// Collections run fuller than databases: their members are smaller, so the table is more of their cost.
template <class R>
inline constexpr size_t kLoadAfterRebuild = std::is_same_v<R, Member> ? 74 : 66;
template <class R>
inline constexpr size_t kLowestLimit = kLoadAfterRebuild<R> + 10;
template <class R>
inline constexpr size_t kHighestLimit = std::is_same_v<R, Member> ? 94 : 90;
inline constexpr size_t kLoadToShrink = 28;

template <class R>
constexpr size_t buckets_for(size_t records) {
  return records * 100 / kLoadAfterRebuild<R> / Bucket::kSlots + 1;
}

// The first position after the segment that holds `position`; zero after the last.
constexpr uint64_t end_of_segment(uint64_t position, unsigned depth) {
  return (position | UINT64_MAX >> depth) + 1;
}

// The position bit that tells a segment of this depth from its buddy.
constexpr uint64_t buddy_bit(unsigned depth) { return uint64_t{1} << (64 - depth); }

// Visits the records of `count` buckets from `first` on, wrapping round, and fetches ahead of itself. Listing
// them first saves a mispredicted branch at each bucket.
template <class R, class Visit>
void visit_buckets(SegmentRef segment, unsigned first, unsigned count, Visit visit) {
  constexpr size_t kAhead = 24;
  std::array<R*, kMaxSegmentRecords> records;
  size_t size = 0;
  for (unsigned index = first; count-- > 0; index = segment.after(index)) {
    const Bucket& bucket = segment.bucket(index);
    for (unsigned slot = 0; slot < Bucket::kSlots; ++slot) {
      records[size] = static_cast<R*>(bucket.at(slot));
      size += bucket.tags[slot] != 0 ? 1 : 0;
    }
  }
  const auto fetch = [](const R* record) {
    prefetch_line(record);
    prefetch_line(reinterpret_cast<const char*>(record) + 24);
  };
  std::for_each_n(records.begin(), std::min(size, kAhead), fetch);
  for (size_t i = 0; i < size; ++i) {
    if (i + kAhead < size) fetch(records[i + kAhead]);
    visit(*records[i]);
  }
}

// Goes on while `visit` returns true, and returns whether it always did.
template <class R>
bool Table<R>::visit_segments(FunctionRef<bool(Segment&)> visit) const {
  for (size_t index = 0; index < directory_.slots.size();) {
    const SegmentRef segment = directory_.slots[index];
    if (!visit(*segment.get())) return false;
    index += size_t{1} << (directory_.depth - segment.depth());
  }
  return true;
}

template <class R>
void Table<R>::reserve(size_t count) {
  if (!directory_.slots.empty() || count == 0) return;
  unsigned depth = 0;
  while (buckets_for<R>(count >> depth) > kMaxBuckets) ++depth;
  for (uint64_t index = 0; index >> depth == 0; ++index)
    add_segment(count >> depth, index << 1 << (63 - depth), depth);
}

template <class R>
SegmentRef Table<R>::add_segment(size_t record_count, uint64_t position, unsigned depth) {
  const size_t bucket_count =
      Slab::good_size((buckets_for<R>(record_count) + 1) * sizeof(Bucket)) / sizeof(Bucket) - 1;
  const size_t bytes = (bucket_count + 1) * sizeof(Bucket);
  const size_t limit_percent = kLowestLimit<R> + random_below(kHighestLimit<R> - kLowestLimit<R> + 1);
  auto* segment = new (std::memset(memory::segments.allocate(bytes), 0, bytes))
      Segment{.directory = &directory_,
              .position = position,
              .bucket_count = static_cast<uint32_t>(bucket_count),
              .depth = depth,
              .limit = static_cast<uint32_t>(bucket_count * Bucket::kSlots * limit_percent / 100)};
  segment_bytes_ += bytes;

  if (directory_.slots.empty()) directory_.slots.resize(1);
  if (depth > directory_.depth) resize_directory(depth);
  if (depth == directory_.depth) ++deepest_segments_;
  directory_.point_at(segment);
  deadlines_.set(position, depth, kNever);
  return SegmentRef(segment);
}

template <class R>
void Table<R>::free_segment(Segment* segment) {
  const size_t bytes = segment->bytes();
  segment_bytes_ -= bytes;
  if (segment->depth == directory_.depth) --deepest_segments_;
  memory::segments.release(segment, bytes);
}

template <class R>
void Table<R>::resize_directory(unsigned depth) {
  std::vector<SegmentRef> resized(size_t{1} << depth);
  for (size_t index = 0; index < resized.size(); ++index)
    resized[index] = directory_.slots[index << directory_.depth >> depth];
  // A directory shrinks only when no segment is as deep as it; those one level up are then the deepest.
  deepest_segments_ = depth > directory_.depth ? 0 : std::ranges::count(resized, depth, &SegmentRef::depth);
  directory_.slots = std::move(resized);
  directory_.depth = depth;
  deadlines_.set_depth(depth);
}

template <class R>
size_t Table<R>::dissolve(Segment* segment, Placed* out) {
  size_t count = 0;
  visit_buckets<R>(SegmentRef(segment), 0, segment->bucket_count, [&](R& record) {
    out[count++] = {&record, hash_of(record.key()) * salt_};
  });
  timed_ -= segment->timed;
  evictable_ -= segment->evictable;
  timed_evictable_ -= segment->timed_evictable;
  free_segment(segment);
  return count;
}

template <class R>
void Table<R>::build(std::span<Placed> records, uint64_t position, unsigned depth) {
  if (buckets_for<R>(records.size()) <= kMaxBuckets) {
    const SegmentRef segment = add_segment(records.size(), position, depth);
    for (const Placed& placed : records) place(segment, placed);
    return;
  }
  const uint64_t bit = buddy_bit(depth + 1);
  const auto upper = std::partition(records.begin(), records.end(),
                                    [bit](const Placed& placed) { return (placed.position & bit) == 0; });
  build({records.begin(), upper}, position & ~bit, depth + 1);
  build({upper, records.end()}, position | bit, depth + 1);
}

// Gives the segment the size that suits its records, splitting it if that is too large.
template <class R>
void Table<R>::rebuild(uint64_t position) {
  std::array<Placed, kMaxSegmentRecords> records;
  const SegmentRef segment = segment_of(position);
  const size_t count = dissolve(segment.get(), records.data());
  build({records.data(), count}, position, segment.depth());
}

template <class R>
void Table<R>::merge_with_buddy(uint64_t position) {
  std::array<Placed, kMaxSegmentRecords> records;
  const unsigned depth = segment_of(position).depth();
  size_t count = dissolve(segment_of(position).get(), records.data());
  count += dissolve(segment_of(position ^ buddy_bit(depth)).get(), records.data() + count);
  build({records.data(), count}, position, depth - 1);
  if (deepest_segments_ == 0) resize_directory(directory_.depth - 1);
}

// Merges for as long as the result is at most half of the largest segment.
template <class R>
void Table<R>::shrink(uint64_t position) {
  const auto can_merge = [this, position] {
    const SegmentRef segment = segment_of(position);
    if (segment.depth() == 0) return false;
    const SegmentRef buddy = segment_of(position ^ buddy_bit(segment.depth()));
    return buddy.depth() == segment.depth() && buckets_for<R>(segment->size + buddy->size) <= kMaxBuckets / 2;
  };
  if (!can_merge() && segment_of(position).bucket_count() > 1) rebuild(position);
  while (can_merge()) merge_with_buddy(position);
}

template <class R>
bool Table<R>::release_some() {
  constexpr unsigned kBucketsPerStep = 32;
  if (directory_.slots.empty()) return true;
  Segment* segment = directory_.slots.back().get();
  const unsigned count = std::min(kBucketsPerStep, segment->bucket_count - segment->released_buckets);
  visit_buckets<R>(SegmentRef(segment), segment->released_buckets, count,
                   [](R& record) { R::destroy(&record); });
  segment->released_buckets += count;
  if (segment->released_buckets < segment->bucket_count) return false;
  directory_.slots.resize(directory_.slots.size() - directory_.span_of(*segment));
  free_segment(segment);
  return directory_.slots.empty();
}

template <class R>
Table<R>::~Table() {
  while (!release_some()) {
  }
}

}  // namespace rk
