// How a Table finds what is due. Part of table.cpp.
//
// Each bucket, each segment and the DeadlineTree know a time before which nothing in them falls due. Adding a
// deadline lowers those times at once. Removing one leaves them too early, until a sweep looks and sees that.
#pragma once

#include <algorithm>

#include "storage/table_shape.hpp"

namespace rk {

template <class R>
inline void Table<R>::note_due(Segment& segment, Bucket& bucket, UnixMs due) {
  if (due == kNever) return;
  bucket.note_due(due);
  segment.latest = std::max(segment.latest, due);
  if (due >= segment.earliest) return;
  segment.earliest = due;
  deadlines_.set(segment.position, segment.depth, due);
}

template <class R>
void Table<R>::collect_due(UnixMs now, std::vector<R*>& due) {
  if (earliest() >= now) return;
  const uint64_t position = deadlines_.find_earliest(
      [this](uint64_t place, unsigned depth) { return segment_of(place).depth() == depth; });
  Segment& segment = *segment_of(position).get();

  // Chooses the buckets first, so that all of their records are on the way before one is read.
  std::array<Bucket*, kMostDuePerStep / Bucket::kSlots> chosen;
  size_t count = 0;
  segment.earliest = kNever;
  for (Bucket& bucket : segment.buckets()) {
    if (bucket.earliest() < now && count < chosen.size()) {
      chosen[count++] = &bucket;
      for (const unsigned slot : bucket.used()) prefetch_line(bucket.at(slot));
    } else {
      segment.earliest = std::min(segment.earliest, bucket.earliest());
    }
  }
  for (Bucket* bucket : std::span(chosen).first(count)) {
    bucket->due_ticks = 0;
    for (const unsigned slot : bucket->used()) {
      R* record = static_cast<R*>(bucket->at(slot));
      const UnixMs due_at = record->due_at();
      if (due_at < now) {
        due.push_back(record);
      } else {
        note_due(segment, *bucket, due_at);
      }
    }
  }
  deadlines_.set(segment.position, segment.depth, segment.earliest);
}

template <class R>
size_t Table<R>::count_due(UnixMs now) const requires std::same_as<R, Member> {
  size_t count = 0;
  visit_segments([&](Segment& segment) {
    if (segment.latest < now) {
      count += segment.timed;
    } else if (segment.earliest < now) {
      visit_buckets<R>(SegmentRef(&segment), 0, segment.bucket_count,
                       [&](const R& record) { count += record.deadline() < now ? 1 : 0; });
    }
    return true;
  });
  return count;
}

template <class R>
bool Table<R>::visit_undue(UnixMs now, FunctionRef<bool(R&)> visit) const requires std::same_as<R, Member> {
  return visit_segments([&](Segment& segment) {
    const bool timed_are_due = segment.latest < now;
    if (timed_are_due && segment.timed == segment.size) return true;
    bool timed_remain = false;
    for (const Bucket& bucket : segment.buckets()) {
      for (const unsigned slot : bucket.used()) {
        R& record = *static_cast<R*>(bucket.at(slot));
        const bool timed = (bucket.timed >> slot & 1) != 0;
        if (timed && (timed_are_due || record.deadline() < now)) continue;
        timed_remain |= timed;
        if (!visit(record)) return false;
      }
    }
    // So that the next call need not read these records again.
    if (!timed_remain) segment.latest = std::min(segment.latest, now - 1);
    return true;
  });
}

}  // namespace rk
