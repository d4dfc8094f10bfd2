#include "features/cluster/state/slot_set.hpp"

#include "redkite/base/check.hpp"

namespace rk::cluster {

SlotSet SlotSet::from_bitmap(std::string_view bitmap) {
  RK_CHECK(bitmap.size() == kBytes);
  SlotSet slots;
  bitmap.copy(slots.bits_.data(), kBytes);
  return slots;
}

SlotSet SlotSet::with(const SlotSet& other) const {
  SlotSet both;
  for (size_t byte = 0; byte < kBytes; ++byte)
    both.bits_[byte] = static_cast<char>(bits_[byte] | other.bits_[byte]);
  return both;
}

SlotSet SlotSet::without(const SlotSet& other) const {
  SlotSet rest;
  for (size_t byte = 0; byte < kBytes; ++byte)
    rest.bits_[byte] = static_cast<char>(bits_[byte] & ~other.bits_[byte]);
  return rest;
}

std::vector<int> SlotSet::list() const {
  std::vector<int> slots;
  for (const auto [first, last] : ranges()) {
    for (int slot = first; slot <= last; ++slot) slots.push_back(slot);
  }
  return slots;
}

std::vector<SlotRange> SlotSet::ranges() const {
  constexpr char kNone = '\0';
  constexpr char kAll = '\xFF';
  std::vector<SlotRange> ranges;
  for (int first = end_of_run(0, kNone); first < kHashSlotCount;) {
    const int end = end_of_run(first, kAll);
    ranges.push_back({first, end - 1});
    first = end_of_run(end, kNone);
  }
  return ranges;
}

int SlotSet::end_of_run(int slot, char fill) const {
  const char* const bytes = bits_.data();
  while (slot < kHashSlotCount) {
    const char differences = static_cast<char>(bytes[slot / 8] ^ fill);
    if ((differences & mask_of(slot)) != 0) break;
    slot += differences == 0 ? 8 - slot % 8 : 1;
  }
  return slot;
}

}  // namespace rk::cluster
