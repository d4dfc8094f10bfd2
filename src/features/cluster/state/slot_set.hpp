// A set of hash slots, held as the bitmap that the bus carries.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "redkite/base/hash_slot.hpp"

namespace rk::cluster {

struct SlotRange {
  int first;
  int last;
  bool operator==(const SlotRange&) const = default;
};

class SlotSet {
 public:
  static constexpr size_t kBytes = kHashSlotCount / 8;

  static SlotSet from_bitmap(std::string_view bitmap);
  std::string_view bitmap() const { return {bits_.data(), kBytes}; }

  bool contains(int slot) const { return (bits_[slot / 8] & mask_of(slot)) != 0; }
  bool empty() const { return bitmap() == SlotSet().bitmap(); }
  bool operator==(const SlotSet& other) const { return bitmap() == other.bitmap(); }

  void add(int slot) { bits_[slot / 8] = static_cast<char>(bits_[slot / 8] | mask_of(slot)); }
  void remove(int slot) { bits_[slot / 8] = static_cast<char>(bits_[slot / 8] & ~mask_of(slot)); }

  SlotSet with(const SlotSet& other) const;
  SlotSet without(const SlotSet& other) const;

  // Both are in rising order.
  std::vector<int> list() const;
  std::vector<SlotRange> ranges() const;

 private:
  static int mask_of(int slot) { return 1 << slot % 8; }
  // The first slot from this one on whose bit differs from those of `fill`; or kHashSlotCount.
  int end_of_run(int slot, char fill) const;

  std::array<char, kBytes> bits_{};
};

}  // namespace rk::cluster
