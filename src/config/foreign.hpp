// The directives of Redis 8.8 and Valkey 9.1 that redkite does not act on. Those that tune their internals
// are checked and remembered, because conf files and tools set them. Those that ask for a behaviour are
// refused.
#pragma once

#include <memory>

#include "redkite/config/setting.hpp"

namespace rk {

std::vector<std::unique_ptr<AnySetting>> declare_foreign_settings(Settings* owner);

// Directives that are no settings, and that we always refuse.
struct RefusedDirective {
  std::string_view name;
  std::string_view feature;
};
inline constexpr RefusedDirective kRefusedDirectives[] = {
    {"loadmodule", "modules"},
    {"sentinel", "a Sentinel mode (Redis's own Sentinel can manage it)"},
};

}  // namespace rk
