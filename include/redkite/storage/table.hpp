// The hash table of databases and large collections. It owns its records.
//
// The top bits of a hash choose a segment through a directory, the next ones a bucket in it. A segment of at
// most 16 KB is rebuilt on its own when it gets too full or too empty, splitting or merging if need be, so
// the table never pauses and never exists twice. Records lie in hash order, so a cursor is simply a position
// among hashes, and stays true through any rebuild.
//
// A position is a hash times the table's salt. docs/architecture/table.md has the diagrams.
//
// Every `hash` parameter is hash_of(key). Callbacks may `update` a record, but not insert or unlink one.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "redkite/base/check.hpp"
#include "redkite/base/function_ref.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/subset.hpp"
#include "redkite/storage/bucket.hpp"
#include "redkite/storage/deadline_tree.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

// Below 2^48. A walk starts at 0, and is over when it gets 0 back.
using Cursor = uint64_t;

struct Directory;

// The header of a segment; its buckets follow it.
struct alignas(64) Segment {
  std::span<Bucket> buckets() { return {reinterpret_cast<Bucket*>(this + 1), bucket_count}; }
  size_t bytes() const { return (bucket_count + 1) * sizeof(Bucket); }

  Directory* directory;
  uint64_t position;          // Of any hash that belongs here.
  UnixMs earliest = kNever;   // As in Bucket.
  UnixMs latest = INT64_MIN;  // No member's deadline is after this.
  uint32_t bucket_count;
  uint32_t depth;  // How many leading bits its hashes share.
  uint32_t size = 0;
  uint32_t limit;  // The size at which it grows.
  uint32_t timed = 0;
  uint32_t evictable = 0;
  uint32_t timed_evictable = 0;
  uint32_t released_buckets = 0;  // While its table is being destroyed.
};
static_assert(sizeof(Segment) == sizeof(Bucket));

// A directory slot. It repeats the segment's shape, so that a lookup need not read the header.
class SegmentRef {
 public:
  SegmentRef() = default;
  explicit SegmentRef(Segment* segment)
      : bits_(reinterpret_cast<uintptr_t>(segment) << 16 | segment->depth << 8 | segment->bucket_count) {}

  Segment* get() const { return reinterpret_cast<Segment*>(bits_ >> 16); }
  Segment* operator->() const { return get(); }
  unsigned bucket_count() const { return bits_ & 255; }
  unsigned depth() const { return bits_ >> 8 & 63; }
  Bucket& bucket(unsigned index) const { return reinterpret_cast<Bucket*>(get() + 1)[index]; }
  // The bucket in which a search starts. The 16 bits after the segment's own say how far into the segment
  // the position lies, in 65,536ths, and that fraction of the buckets is its home:
  //
  //   position   [ depth bits: the segment | 16 bits: fraction | ... | 8 bits: the tag ]
  //
  // So homes rise with positions, whatever the number of buckets.
  unsigned home_of(uint64_t position) const {
    const uint64_t fraction = position << depth() >> (64 - kFractionBits);
    return fraction * bucket_count() >> kFractionBits;
  }
  // The inverse: how far from the segment's start the positions of this home begin. A fraction has that home
  // or a later one when fraction * buckets >= home * 65,536, so the division rounds up.
  uint64_t offset_of_home(uint64_t home) const {
    const uint64_t fraction = ((home << kFractionBits) + bucket_count() - 1) / bucket_count();
    return fraction << (64 - kFractionBits - depth());
  }
  unsigned after(unsigned index) const { return index + 1 == bucket_count() ? 0 : index + 1; }
  bool operator==(const SegmentRef&) const = default;

 private:
  static constexpr unsigned kFractionBits = 16;

  uint64_t bits_ = 0;  // address:48 depth:8 bucket count:8
};

struct Directory {
  // The top `depth` bits, in two shifts because one by 64 is undefined.
  size_t index_of(uint64_t position) const { return position >> 1 >> (63 - depth); }
  size_t span_of(const Segment& segment) const { return size_t{1} << (depth - segment.depth); }
  void point_at(Segment* segment);

  std::vector<SegmentRef> slots;
  unsigned depth = 0;
};

// Segments leave holes as they outgrow their size classes. This moves those of one page, of whatever tables,
// and returns whether that freed it. Only between commands.
bool compact_segments();

template <class R>
class Table {
 public:
  static constexpr size_t kMostDuePerStep = 256;

  // Tables with the same odd `salt` keep their keys in the same order. Copying one such table into another
  // crowds a few buckets at a time, unless the other has reserved its size.
  explicit Table(uint64_t salt = 1) : salt_(salt) { RK_CHECK(salt % 2 == 1); }
  Table(const Table&) = delete;
  ~Table();

  size_t size() const { return size_; }
  size_t timed_count() const { return timed_; }
  size_t evictable_count(bool timed_only = false) const { return timed_only ? timed_evictable_ : evictable_; }
  size_t overhead_bytes() const {
    return segment_bytes_ + directory_.slots.capacity() * sizeof(SegmentRef) + deadlines_.memory_bytes();
  }

  R* find(std::string_view key, uint64_t hash) const {
    return probe(hash, [key](const R* record) { return same_bytes(record->key(), key); }).record();
  }
  R* find_by_hash(uint64_t hash) const {
    return probe(hash, [hash](const R* record) { return hash_of(record->key()) == hash; }).record();
  }
  // Takes up to 64 keys, and is faster than finding them one by one. `found` is filled in only for the keys
  // that are there.
  Subset find_each(std::span<const std::string_view> keys, R** found) const;
  // Compares addresses only, so `record` may be stale.
  bool contains_address(const R* record, uint64_t hash) const {
    return locate(record, hash).bucket != nullptr;
  }

  // The key must be absent.
  void insert(R* record, uint64_t hash);
  // Call after a record has moved, or its deadlines or pin have changed.
  void update(const R* old_address, R* record, uint64_t hash);
  // Takes the record out; the caller now owns it.
  void unlink(const R* record, uint64_t hash);
  // Makes an empty table ready for this many records.
  void reserve(size_t count);

  // The steps of a lookup, as hints.
  void prefetch_bucket(uint64_t hash) const {
    if (size_ == 0) return;
    const SegmentRef segment = segment_of(hash * salt_);
    const Bucket* home = &segment.bucket(segment.home_of(hash * salt_));
    prefetch_line(home);
    prefetch_line(home + 1);  // One lookup in six goes on to it.
  }
  // The record that the key probably has, without reading any. Null only if the key is absent.
  R* likely_record(uint64_t hash) const {
    const Slot first = probe(hash, [](const R*) { return true; });
    if (first.bucket == nullptr) return nullptr;
    // Now and then another key has the same tag, and the right record is the second.
    SlotSet others = first.bucket->tagged(Bucket::tag_of(hash * salt_));
    ++others;
    if (!others.empty()) prefetch_line(first.bucket->at(*others));
    return first.record();
  }
  static void prefetch_record(const R* record) {
    prefetch_line(record);
    prefetch_line(reinterpret_cast<const char*>(record) + 56);
  }
  void prefetch_for_insertion(uint64_t hash) const {
    if (size_ > 0) prefetch_line(segment_of(hash * salt_).get());
  }

  // Visits about `count` records, and gives the cursor to go on from. A whole walk visits no key twice, and
  // every key that was there throughout.
  Cursor scan(Cursor cursor, size_t count, FunctionRef<void(R&)> visit) const;
  bool is_before(Cursor cursor, uint64_t hash) const { return hash * salt_ >> kCursorShift < cursor; }
  void for_each(FunctionRef<void(R&)> visit) const { scan(0, SIZE_MAX, visit); }
  // Visits the records whose positions differ from this one only in their lowest `free_bits`, which must be
  // from 16 to 63.
  void visit_around(uint64_t position, unsigned free_bits, FunctionRef<void(R&)> visit) const;

  // The table must not be empty.
  R* random() const;
  // Fills the start of `out` with unpinned records from a random place, and gives their number: zero only if
  // there are none.
  size_t sample_evictable(std::span<R*> out, bool timed_only) const;

  // No record falls due before this.
  UnixMs earliest() const { return deadlines_.earliest(); }
  // One step of the sweep: adds up to kMostDuePerStep records that fell due before `now` to `due`. The caller
  // must unlink or update each, and call again while earliest() is before `now`.
  void collect_due(UnixMs now, std::vector<R*>& due);
  // These two are for a table that the sweep has yet to catch up with. They read no record of a segment in
  // which every deadline has passed. The visit goes on while `visit` returns true, and returns whether it
  // did.
  size_t count_due(UnixMs now) const requires std::same_as<R, Member>;
  bool visit_undue(UnixMs now, FunctionRef<bool(R&)> visit) const requires std::same_as<R, Member>;

  // For Box::compact. `on_move(from, to)` is called while the record is at both addresses.
  void compact(Relocator& relocator,
               FunctionRef<void(const R*, const R*)> on_move) requires std::same_as<R, Member>;

  // Destroys up to a few hundred records, and says whether all are gone. Only destruction may follow.
  bool release_some();

  // Reads every record. Not between collect_due and the removal of what it gave.
  void check_invariants() const;

 private:
  static constexpr unsigned kCursorShift = 16;

  struct Slot {
    R* record() const { return bucket == nullptr ? nullptr : static_cast<R*>(bucket->at(index)); }

    Bucket* bucket = nullptr;
    unsigned index = 0;
  };
  struct Placed {
    R* record;
    uint64_t position;  // The salted hash.
  };

  SegmentRef segment_of(uint64_t position) const { return directory_.slots[directory_.index_of(position)]; }

  template <class Matches>
  [[gnu::always_inline]] Slot probe(uint64_t hash, Matches matches) const {
    if (size_ == 0) return {};
    const uint64_t position = hash * salt_;
    const SegmentRef segment = segment_of(position);
    const unsigned home = segment.home_of(position);
    for (unsigned index = home;;) {
      Bucket& bucket = segment.bucket(index);
      for (const unsigned slot : bucket.tagged(Bucket::tag_of(position))) {
        if (matches(static_cast<R*>(bucket.at(slot)))) return {&bucket, slot};
      }
      index = segment.after(index);
      if (bucket.overflow == 0 || index == home) return {};
    }
  }
  Slot locate(const R* record, uint64_t hash) const {
    return probe(hash, [record](const R* candidate) { return candidate == record; });
  }

  void place(SegmentRef segment, Placed placed);
  void classify(Segment& segment, Slot slot, const R* record);
  void note_due(Segment& segment, Bucket& bucket, UnixMs due);

  void rebuild(uint64_t position);
  void merge_with_buddy(uint64_t position);
  size_t dissolve(Segment* segment, Placed* out);
  void build(std::span<Placed> records, uint64_t position, unsigned depth);
  SegmentRef add_segment(size_t record_count, uint64_t position, unsigned depth);
  void free_segment(Segment* segment);
  void shrink(uint64_t position);
  void resize_directory(unsigned depth);

  uint64_t scan_segment(uint64_t from, size_t& wanted, FunctionRef<void(R&)> visit) const;
  bool visit_segments(FunctionRef<bool(Segment&)> visit) const;
  void check_segment(Segment& segment) const;

  Directory directory_;
  uint64_t salt_;
  size_t size_ = 0;
  size_t timed_ = 0;
  size_t evictable_ = 0;
  size_t timed_evictable_ = 0;
  size_t deepest_segments_ = 0;
  size_t segment_bytes_ = 0;
  DeadlineTree deadlines_;
  mutable uint32_t scans_running_ = 0;  // Kept in debug builds only.
};

}  // namespace rk
