// Rewrites a regular expression from Redis's syntax to RE2's.
#pragma once

#include <string>

#include "redkite/base/glob.hpp"

namespace rk::arrays {

// What it passes may still be wrong in its groups or repetitions, which RE2 then finds.
Result<std::string> to_re2_syntax(std::string_view pattern, LetterCase letters);

inline Status invalid_regex(std::string_view reason) {
  return fail("ERR invalid regular expression: {}", reason);
}

}  // namespace rk::arrays
