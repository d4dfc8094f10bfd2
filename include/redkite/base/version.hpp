#pragma once

#include <string_view>

namespace rk {

// The Redis whose replies we give. Clients gate features on it.
inline constexpr std::string_view kRedisVersion = "8.8.0";

std::string_view redkite_version();

}  // namespace rk
