// The stamps of keys that have gone, by their hashes. Each hash has one slot, and a new ghost pushes the old
// one out. About one absent key in 250 is mistaken for its slot's ghost, which only blurs the statistics.
//
// The table grows and shrinks by one small block at a time (linear hashing), so it never causes a pause.
// Ghosts whose slot changes are not moved, and so are forgotten.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "redkite/storage/garbage.hpp"

namespace rk {

class Ghosts final : public Garbage {
 public:
  static constexpr size_t kBytesPerSlot = 5;

  size_t slot_count() const { return blocks_.size() * kSlotsPerBlock; }
  // Adds or frees at most one block.
  void resize_toward(size_t slots);

  // Returns the stamp that is forgotten for it, if any. With no slots, that is `stamp` itself.
  std::optional<uint32_t> remember(uint64_t hash, uint32_t stamp);
  std::optional<uint32_t> take(uint64_t hash);

  bool release_some() override;

 private:
  static constexpr size_t kSlotsPerBlock = 512;
  static constexpr uint8_t kVacant = 0;

  struct [[gnu::packed]] Slot {
    uint32_t stamp = 0;
    uint8_t tag = kVacant;
  };
  static_assert(sizeof(Slot) == kBytesPerSlot);
  using Block = std::array<Slot, kSlotsPerBlock>;

  static uint8_t tag_of(uint64_t hash);
  Slot& slot_of(uint64_t hash);

  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace rk
