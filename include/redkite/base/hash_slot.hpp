// Redis Cluster divides all keys among 16,384 slots, by a rule that every client knows.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rk {

using HashSlot = uint16_t;
inline constexpr int kHashSlotCount = 16384;

// The text between the key's first "{" and the next "}", unless that is empty.
std::optional<std::string_view> hash_tag_of(std::string_view key);
// If the key has a hash tag, nothing else counts.
HashSlot hash_slot_of(std::string_view key);

}  // namespace rk
