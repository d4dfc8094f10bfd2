// Redis Cluster divides all keys among 16,384 slots, by a rule that every client knows.
#pragma once

#include <cstdint>
#include <string_view>

namespace rk {

using HashSlot = uint16_t;
inline constexpr int kHashSlotCount = 16384;

// Only the key's hash tag counts, if it has one: the text between its first "{" and the next "}".
HashSlot hash_slot_of(std::string_view key);

}  // namespace rk
