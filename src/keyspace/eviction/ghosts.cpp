// From the lowest bit up, a hash gives the tag (8 bits), the slot in a block, and the block.

#include "keyspace/eviction/ghosts.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace rk {

void Ghosts::resize_toward(size_t slots) {
  const size_t slack = kSlotsPerBlock + slots / 8;  // So that a wavering target changes nothing.
  if (slot_count() < slots) {
    blocks_.push_back(std::make_unique<Block>());
  } else if (slot_count() > slots + slack) {
    blocks_.pop_back();
  }
}

std::optional<uint32_t> Ghosts::remember(uint64_t hash, uint32_t stamp) {
  if (blocks_.empty()) return stamp;
  const Slot old = std::exchange(slot_of(hash), {.stamp = stamp, .tag = tag_of(hash)});
  if (old.tag == kVacant) return std::nullopt;
  return uint32_t{old.stamp};
}

std::optional<uint32_t> Ghosts::take(uint64_t hash) {
  if (blocks_.empty()) return std::nullopt;
  Slot& slot = slot_of(hash);
  if (slot.tag != tag_of(hash)) return std::nullopt;
  slot.tag = kVacant;
  return uint32_t{slot.stamp};
}

bool Ghosts::release_some() {
  constexpr size_t kBlocksPerStep = 1024;
  blocks_.resize(blocks_.size() - std::min(blocks_.size(), kBlocksPerStep));
  return blocks_.empty();
}

uint8_t Ghosts::tag_of(uint64_t hash) { return std::max<uint8_t>(hash & 0xff, kVacant + 1); }

Ghosts::Slot& Ghosts::slot_of(uint64_t hash) {
  const uint64_t position = hash >> 8;
  const size_t mask = std::bit_ceil(blocks_.size()) - 1;
  size_t block = position / kSlotsPerBlock & mask;
  if (block >= blocks_.size()) block &= mask / 2;
  return (*blocks_[block])[position % kSlotsPerBlock];
}

}  // namespace rk
