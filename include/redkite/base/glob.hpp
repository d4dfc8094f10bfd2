// Redis's glob patterns: * ? [set] [^set] [a-z] and backslash. Time is at most pattern x text.
#pragma once

#include <string_view>

namespace rk {

enum class LetterCase { kExact, kIgnore };

bool glob_matches(std::string_view pattern, std::string_view text, LetterCase letters = LetterCase::kExact);

}  // namespace rk
