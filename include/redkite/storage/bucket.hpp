// One cache line of a Table: eight 48-bit addresses, each with a byte of its hash to rule most of them out.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "redkite/base/bytes.hpp"
#include "redkite/base/time.hpp"

namespace rk {

// Some of a bucket's slots, for a range-for.
class SlotSet {
 public:
  // The top bit of each byte stands for a slot.
  explicit SlotSet(uint64_t bits) : bits_(bits) {}

  bool empty() const { return bits_ == 0; }
  SlotSet begin() const { return *this; }
  static SlotSet end() { return SlotSet(0); }
  unsigned operator*() const { return std::countr_zero(bits_) / 8; }
  void operator++() { bits_ &= bits_ - 1; }
  bool operator==(const SlotSet&) const = default;

 private:
  uint64_t bits_;
};

struct alignas(64) Bucket {
  static constexpr unsigned kSlots = 8;
  static constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;
  static constexpr uint8_t kOverflowUnknown = 255;

  // Zero means a free slot.
  static uint8_t tag_of(uint64_t hash) { return std::max<uint8_t>(hash, 1); }

  SlotSet tagged(uint8_t tag) const { return SlotSet(zero_bytes(load<uint64_t>(tags) ^ (kLowBits * tag))); }
  SlotSet free() const { return tagged(0); }
  SlotSet used() const { return SlotSet(zero_bytes(load<uint64_t>(tags)) ^ kHighBits); }

  void* at(unsigned slot) const {
    return reinterpret_cast<void*>(load<uint64_t>(reinterpret_cast<const char*>(this) + kSlots + slot * 6) &
                                   kAddressMask);
  }
  void point(unsigned slot, const void* record) { std::memcpy(addresses[slot], &record, 6); }

  // No record here falls due before this. It may be too early, which only costs the sweep a look.
  UnixMs earliest() const { return due_ticks == 0 ? kNever : (kLastTick - due_ticks) * kMsPerTick; }
  void note_due(UnixMs due) {
    if (due < earliest()) due_ticks = kLastTick - std::clamp<int64_t>(due / kMsPerTick, 0, kLastTick - 1);
  }

  uint8_t tags[kSlots];
  uint8_t addresses[kSlots][6];
  uint8_t overflow;         // Records that found this bucket full and went on to a later one.
  uint8_t timed;            // A bit for each slot whose record has a deadline.
  uint8_t evictable;        // A bit for each slot whose record is not pinned.
  uint64_t due_ticks : 40;  // Counts down from kLastTick, so that a zeroed bucket has nothing due.

 private:
  static constexpr uint64_t kLowBits = 0x0101010101010101;
  static constexpr uint64_t kHighBits = kLowBits << 7;
  static constexpr int64_t kMsPerTick = 4;
  static constexpr int64_t kLastTick = (int64_t{1} << 40) - 1;

  static uint64_t zero_bytes(uint64_t word) {
    return ~(((word & ~kHighBits) + ~kHighBits) | word) & kHighBits;
  }
};
static_assert(sizeof(Bucket) == 64);

}  // namespace rk
