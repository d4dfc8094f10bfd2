// Redis's glob patterns: * ? [set] [^set] [a-z] and backslash.
#pragma once

#include <string_view>

#include "redkite/base/status.hpp"

namespace rk {

enum class LetterCase { kExact, kIgnore };

// For a client's pattern. Matching one that passes takes time in proportion to the text.
Status check_glob(std::string_view pattern);

bool glob_matches(std::string_view pattern, std::string_view text, LetterCase letters = LetterCase::kExact);

}  // namespace rk
