#pragma once

#include <algorithm>
#include <string_view>

#include "redkite/base/status.hpp"

namespace rk {

inline constexpr Error kBadClientName{
    "ERR Client names cannot contain spaces, newlines or special characters."};

// Whether a client's text can stand as one field of CLIENT LIST.
inline bool is_one_printable_word(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace rk
