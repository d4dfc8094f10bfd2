// What a script or function declares about itself.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

#include "redkite/base/status.hpp"

namespace rk::lua {

struct ScriptFlags {
  enum Flag { kNoWrites, kAllowOom, kAllowStale, kNoCluster, kAllowCrossSlotKeys };
  static constexpr std::array<std::string_view, 5> kNames = {"no-writes", "allow-oom", "allow-stale",
                                                             "no-cluster", "allow-cross-slot-keys"};

  // Returns false for an unknown name.
  bool add(std::string_view name);
  // The flags of the command that runs it, given those of its row.
  uint32_t apply_to(uint32_t row_flags) const;

  // False for a script without a shebang, which is judged command by command instead.
  bool declared = false;
  std::bitset<kNames.size()> has;
};

// From a script's first line, if that is "#!lua [flags=a,b]".
Result<ScriptFlags> parse_shebang(std::string_view source);
// Keeps the line break, and so the line numbers.
std::string_view without_shebang(std::string_view source);

}  // namespace rk::lua
