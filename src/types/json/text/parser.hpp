// From JSON text to the packed form. Only for the loop's thread.
#pragma once

#include <string>
#include <string_view>

#include "redkite/base/status.hpp"
#include "types/json/value.hpp"

namespace rk::json {

// A value that is in no document.
struct Parsed {
  Value value() const { return Value(packed); }

  std::string packed;
  size_t depth = 0;  // Of its arrays and objects. A scalar has none.
};

// An object that repeats a name keeps the last value, in the place of the first. Redis gives most of these
// errors without a code, and some commands add `error_prefix`.
Result<Parsed> parse(std::string_view text, std::string_view error_prefix = "");

Status check_utf8(std::string_view text);

}  // namespace rk::json
