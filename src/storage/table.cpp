#include "redkite/storage/table.hpp"

#include "redkite/storage/relocator.hpp"
#include "storage/table_deadlines.hpp"
#include "storage/table_invariants.hpp"
#include "storage/table_shape.hpp"

namespace rk {
namespace {

// The end of the last segment is 2^64, which wraps to zero, so this compares distances from `from`. A
// position before `from` wraps to a distance greater than any within the range.
bool lies_within(uint64_t position, uint64_t from, uint64_t end) { return position - from <= end - 1 - from; }

uint8_t candidates_in(const Bucket& bucket, bool timed_only) {
  return timed_only ? bucket.evictable & bucket.timed : bucket.evictable;
}

// One key's way through the buckets, among others that are sought together.
struct Probe {
  void start(SegmentRef segment, uint64_t position) {
    first = &segment.bucket(0);
    last = first + segment.bucket_count() - 1;
    bucket = first + segment.home_of(position);
    tag = Bucket::tag_of(position);
    prefetch_line(bucket);
  }
  SlotSet tagged() const { return bucket->tagged(tag); }
  // One or zero, worked out without a branch.
  size_t needs_next_bucket() const {
    return static_cast<size_t>(tagged().empty()) & static_cast<size_t>(bucket->overflow != 0);
  }

  uint64_t hash;
  const Bucket* bucket;
  const Bucket* first;
  const Bucket* last;
  uint8_t tag;
};

}  // namespace

void Directory::point_at(Segment* segment) {
  const size_t span = span_of(*segment);
  std::fill_n(slots.data() + index_of(segment->position) / span * span, span, SegmentRef(segment));
}

bool compact_segments() {
  return memory::segments.evacuate_page([](void* block) {
    const size_t bytes = static_cast<Segment*>(block)->bytes();
    auto* moved = static_cast<Segment*>(std::memcpy(memory::segments.allocate(bytes), block, bytes));
    moved->directory->point_at(moved);
    memory::segments.release(block, bytes);
  });
}

// One lookup is a chain of cache misses, and of branches that cannot be guessed. This takes each link of the
// chain for all keys at once, so that the misses overlap, and keeps lists where `find` would branch:
//
//   1. Fetch each key's home bucket.
//   2. A key whose tag is not in its bucket, while that bucket has overflowed, moves on to the next. Repeat
//      for just those keys, until none is left.
//   3. Fetch the record behind each key's first matching tag. A key without one is absent.
//   4. Compare the keys. About one tag in forty matches by chance, and that key gets a `find` of its own.
template <class R>
Subset Table<R>::find_each(std::span<const std::string_view> keys, R** found) const {
  RK_CHECK(keys.size() <= Subset::kCapacity);
  if (size_ == 0) return {};
  std::array<Probe, Subset::kCapacity> probes;
  for (size_t i = 0; i < keys.size(); ++i) probes[i].hash = hash_of(keys[i]);
  for (Probe& probe : std::span(probes).first(keys.size())) {
    const uint64_t position = probe.hash * salt_;
    probe.start(segment_of(position), position);
  }
  // Two lists, because a round that read and wrote the same one would wait for its own stores.
  Probe* lists[2][Subset::kCapacity];
  size_t count = 0;
  for (Probe& probe : std::span(probes).first(keys.size())) {
    lists[0][count] = &probe;
    count += probe.needs_next_bucket();
  }
  for (size_t round = 0; round < kMaxBuckets && count > 0; ++round) {
    const std::span undecided(lists[round % 2], count);
    count = 0;
    for (Probe* probe : undecided) {
      probe->bucket = probe->bucket == probe->last ? probe->first : probe->bucket + 1;
      lists[1 - round % 2][count] = probe;
      count += probe->needs_next_bucket();
    }
  }
  Subset likely;
  for (size_t i = 0; i < keys.size(); ++i) {
    const SlotSet tagged = probes[i].tagged();
    // The first of no slots is slot 8. The remainder makes that a harmless read, in place of a branch.
    found[i] = static_cast<R*>(probes[i].bucket->at(*tagged % Bucket::kSlots));
    likely.add_if(!tagged.empty(), i);
  }
  for (const size_t i : likely) prefetch_line(found[i]);
  Subset present;
  for (const size_t i : likely) {
    if (!same_bytes(found[i]->key(), keys[i])) found[i] = find(keys[i], probes[i].hash);
    present.add_if(found[i] != nullptr, i);
  }
  return present;
}

template <class R>
void Table<R>::insert(R* record, uint64_t hash) {
  RK_DCHECK(scans_running_ == 0 && find(record->key(), hash) == nullptr);
  const uint64_t position = hash * salt_;
  if (directory_.slots.empty()) reserve(1);
  if (const SegmentRef segment = segment_of(position); segment->size >= segment->limit) rebuild(position);
  place(segment_of(position), {record, position});
  ++size_;
}

template <class R>
void Table<R>::place(SegmentRef segment, Placed placed) {
  unsigned index = segment.home_of(placed.position);
  for (; segment.bucket(index).free().empty(); index = segment.after(index)) {
    uint8_t& overflow = segment.bucket(index).overflow;
    if (overflow != Bucket::kOverflowUnknown) ++overflow;
  }
  Bucket& bucket = segment.bucket(index);
  const unsigned slot = *bucket.free();
  bucket.tags[slot] = Bucket::tag_of(placed.position);
  bucket.point(slot, placed.record);
  ++segment->size;
  classify(*segment.get(), {&bucket, slot}, placed.record);
  note_due(*segment.get(), bucket, placed.record->due_at());
}

template <class R>
void Table<R>::update(const R* old_address, R* record, uint64_t hash) {
  Segment& segment = *segment_of(hash * salt_).get();
  const Slot slot = locate(old_address, hash);
  RK_CHECK(slot.bucket != nullptr);
  slot.bucket->point(slot.index, record);
  classify(segment, slot, record);
  note_due(segment, *slot.bucket, record->due_at());
}

template <class R>
void Table<R>::unlink(const R* record, uint64_t hash) {
  RK_DCHECK(scans_running_ == 0);
  const Slot slot = locate(record, hash);
  RK_CHECK(slot.bucket != nullptr);
  const uint64_t position = hash * salt_;
  const SegmentRef segment = segment_of(position);
  for (unsigned index = segment.home_of(position); &segment.bucket(index) != slot.bucket;
       index = segment.after(index)) {
    uint8_t& overflow = segment.bucket(index).overflow;
    if (overflow != Bucket::kOverflowUnknown) --overflow;
  }
  slot.bucket->tags[slot.index] = 0;
  classify(*segment.get(), slot, nullptr);
  --size_;
  if (--segment->size * 100 < segment.bucket_count() * Bucket::kSlots * kLoadToShrink) shrink(position);
}

// Brings a slot's bits, and the counts of them, up to date. `record` is null for a free slot.
template <class R>
inline void Table<R>::classify(Segment& segment, Slot slot, const R* record) {
  const bool timed = record != nullptr && record->has_deadline();
  const bool evictable = record != nullptr && !record->pinned();
  Bucket& bucket = *slot.bucket;
  const int was_timed = bucket.timed >> slot.index & 1;
  const int was_evictable = bucket.evictable >> slot.index & 1;
  if (was_timed == timed && was_evictable == evictable) return;
  const int more_timed_evictable = (timed && evictable) - (was_timed & was_evictable);
  bucket.timed ^= (was_timed ^ timed) << slot.index;
  bucket.evictable ^= (was_evictable ^ evictable) << slot.index;
  timed_ += timed - was_timed;
  segment.timed += timed - was_timed;
  evictable_ += evictable - was_evictable;
  segment.evictable += evictable - was_evictable;
  timed_evictable_ += more_timed_evictable;
  segment.timed_evictable += more_timed_evictable;
}

template <class R>
Cursor Table<R>::scan(Cursor cursor, size_t count, FunctionRef<void(R&)> visit) const {
  if (size_ == 0 || cursor >> (64 - kCursorShift) != 0) return 0;
  uint64_t position = cursor << kCursorShift;
  if (kDebugChecks) ++scans_running_;
  do {
    position = scan_segment(position, count, visit);
  } while (position != 0 && count > 0);
  if (kDebugChecks) --scans_running_;
  return position >> kCursorShift;
}

// Visits the records whose positions lie in [from, end), and gives `end`, which it picks so that they are
// about as many as `wanted`. Takes their number off `wanted`.
//
//   positions   start     from                      end
//                 |---------[-------------------------)----------------|
//   buckets       |  0  |  1  |  2  |  3  |  4  |  5  |  6  |  7  |  8  |
//                        first                   last  overflow
//                       |<----------------- reach ------------->|
//
// Successive ranges meet exactly, and a key's position never changes. That is why a walk sees a key once,
// however the table is rebuilt between calls. Buckets only say where to look: the first may hold records from
// before `from`, and records may have overflowed past the last, so each record's position is tested.
template <class R>
uint64_t Table<R>::scan_segment(uint64_t from, size_t& wanted, FunctionRef<void(R&)> visit) const {
  const SegmentRef segment = segment_of(from);
  const unsigned buckets = segment.bucket_count();
  const uint64_t start = from & ~(UINT64_MAX >> segment.depth());
  if (from == start && wanted >= segment->size) {
    wanted -= segment->size;
    visit_buckets<R>(segment, 0, buckets, visit);
    return end_of_segment(from, segment.depth());
  }
  const unsigned first = segment.home_of(from);
  const size_t further = std::min<size_t>(wanted, segment->size) * buckets / std::max(segment->size, 1U);
  const uint64_t last = std::min<size_t>(first + further, buckets - 1);
  const uint64_t end = start + segment.offset_of_home(last + 1);
  unsigned reach = last - first + 1;
  while (reach < buckets && segment.bucket((first + reach - 1) % buckets).overflow != 0) ++reach;
  std::array<R*, kMaxSegmentRecords> records;
  size_t count = 0;
  visit_buckets<R>(segment, first, reach, [&](R& record) {
    records[count] = &record;
    count += lies_within(hash_of(record.key()) * salt_, from, end) ? 1 : 0;
  });
  // Topping up a page that is a little short would read its last buckets again.
  wanted -= last < buckets - 1 && count > wanted / 2 ? wanted : std::min(wanted, count);
  for (size_t i = 0; i < count; ++i) visit(*records[i]);
  return end;
}

template <class R>
void Table<R>::visit_around(uint64_t position, unsigned free_bits, FunctionRef<void(R&)> visit) const {
  RK_DCHECK(free_bits >= kCursorShift && free_bits < 64);
  if (size_ == 0) return;
  const uint64_t prefix = position >> free_bits;
  const auto visit_if_near = [&](R& record) {
    if (hash_of(record.key()) * salt_ >> free_bits == prefix) visit(record);
  };
  position = prefix << free_bits;
  do {
    size_t wanted = 0;  // So it reads the records of just one home.
    position = scan_segment(position, wanted, visit_if_near);
  } while (position != 0 && position >> free_bits == prefix);
}

template <class R>
R* Table<R>::random() const {
  RK_CHECK(size_ > 0);
  while (true) {
    const uint64_t position = random_bits();
    const SegmentRef segment = segment_of(position);
    const Bucket& bucket = segment.bucket(segment.home_of(position));
    const unsigned slot = position % Bucket::kSlots;
    if (bucket.tags[slot] != 0) return static_cast<R*>(bucket.at(slot));
  }
}

template <class R>
size_t Table<R>::sample_evictable(std::span<R*> out, bool timed_only) const {
  if (evictable_count(timed_only) == 0) return 0;
  const auto count_in = [timed_only](SegmentRef segment) {
    return timed_only ? segment->timed_evictable : segment->evictable;
  };
  const uint64_t start = random_bits();
  SegmentRef segment = segment_of(start);
  for (uint64_t position = start; count_in(segment) == 0; segment = segment_of(position)) {
    position = end_of_segment(position, segment.depth());
  }
  const size_t wanted = std::min<size_t>(out.size(), count_in(segment));
  size_t found = 0;
  for (unsigned index = segment.home_of(start); found < wanted; index = segment.after(index)) {
    const Bucket& bucket = segment.bucket(index);
    // From a random slot on, so that the last slots of a full bucket are drawn as often.
    const int rotation = start % Bucket::kSlots;
    for (uint8_t bits = std::rotr(candidates_in(bucket, timed_only), rotation); bits != 0 && found < wanted;
         bits &= bits - 1) {
      out[found] = static_cast<R*>(bucket.at((std::countr_zero(bits) + rotation) % Bucket::kSlots));
      prefetch_line(out[found++]);
    }
  }
  return found;
}

// A unit is eight buckets. Every slot of the directory counts as a segment of the largest size.
template <class R>
void Table<R>::compact(Relocator& relocator,
                       FunctionRef<void(const R*, const R*)> on_move) requires std::same_as<R, Member> {
  constexpr unsigned kBucketsPerUnit = 8;
  constexpr size_t kUnitsPerSlot = kMaxBuckets / kBucketsPerUnit + 1;
  const size_t units = directory_.slots.size() == 1 ? directory_.slots[0].bucket_count() / kBucketsPerUnit + 1
                                                    : directory_.slots.size() * kUnitsPerSlot;
  relocator.for_each(units, [&](size_t unit) {
    const size_t index = unit / kUnitsPerSlot;
    const SegmentRef segment = directory_.slots[index];
    const unsigned first = unit % kUnitsPerSlot * kBucketsPerUnit;
    if (first >= segment.bucket_count() || (index > 0 && directory_.slots[index - 1] == segment)) return;
    const std::span buckets(&segment.bucket(first),
                            std::min(kBucketsPerUnit, segment.bucket_count() - first));
    for (const Bucket& bucket : buckets) {
      for (const unsigned slot : bucket.used()) prefetch_line(bucket.at(slot));
    }
    for (Bucket& bucket : buckets) {
      for (const unsigned slot : bucket.used()) {
        R* record = static_cast<R*>(bucket.at(slot));
        const size_t size = record->total_size();
        if (!relocator.wants(record, size)) continue;
        const auto* moved =
            static_cast<R*>(std::memcpy(memory::chunks.allocate(size), bucket.at(slot), size));
        bucket.point(slot, moved);
        on_move(record, moved);
        memory::chunks.release(record, size);
      }
    }
  });
}

template class Table<Entry>;
template class Table<Member>;

}  // namespace rk
