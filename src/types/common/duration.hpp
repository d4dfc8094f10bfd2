#pragma once

#include "redkite/engine/args.hpp"

namespace rk {

// A century, which can be added to the time even in nanoseconds.
inline constexpr int64_t kLongestDurationMs = int64_t{100} * 365 * 24 * 3600 * 1000;

// `name` is what the command's syntax calls the argument.
inline Result<int64_t> parse_duration_ms(std::string_view text, std::string_view name) {
  if (const auto ms = to_integer(text); ms && *ms > 0 && *ms <= kLongestDurationMs) return *ms;
  return fail("ERR {} must be a positive number of milliseconds, up to 100 years", name);
}

}  // namespace rk
