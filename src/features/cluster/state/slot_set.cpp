#include "features/cluster/state/slot_set.hpp"

#include "redkite/base/check.hpp"

namespace rk::cluster {

SlotSet SlotSet::from_bitmap(std::string_view bitmap) {
  RK_CHECK(bitmap.size() == kBytes);
  SlotSet slots;
  bitmap.copy(slots.bits_.data(), kBytes);
  return slots;
}

SlotSet SlotSet::without(const SlotSet& other) const {
  SlotSet rest;
  for (size_t byte = 0; byte < kBytes; ++byte)
    rest.bits_[byte] = static_cast<char>(bits_[byte] & ~other.bits_[byte]);
  return rest;
}

std::vector<int> SlotSet::list() const {
  std::vector<int> slots;
  const std::string_view bytes = bitmap();
  for (size_t byte = bytes.find_first_not_of('\0'); byte < kBytes;
       byte = bytes.find_first_not_of('\0', byte + 1)) {
    const int first = static_cast<int>(byte) * 8;
    for (int slot = first; slot < first + 8; ++slot) {
      if (contains(slot)) slots.push_back(slot);
    }
  }
  return slots;
}

std::vector<SlotRange> SlotSet::ranges() const {
  std::vector<SlotRange> ranges;
  for (const int slot : list()) {
    if (ranges.empty() || ranges.back().last != slot - 1) ranges.push_back({slot, slot});
    ranges.back().last = slot;
  }
  return ranges;
}

}  // namespace rk::cluster
