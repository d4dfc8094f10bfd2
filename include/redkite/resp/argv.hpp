#pragma once

#include <span>
#include <string_view>

namespace rk {

// A command's words, its name first; or some of them.
using Argv = std::span<const std::string_view>;

}  // namespace rk
