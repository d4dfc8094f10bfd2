// Small helpers for the words of settings and conf lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rk {

// The pieces between spaces, with no quoting. Runs of spaces count as one.
std::vector<std::string_view> split_at_spaces(std::string_view text);

// The word as a conf line needs it: bare if that reads back the same, else quoted.
std::string quote_if_needed(std::string_view word);

}  // namespace rk
