// The arguments of HRANDFIELD, SRANDMEMBER and their like.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

struct Sampling {
  // count [KEYWORD], where the keyword asks for each member's value. A negative count allows repeats.
  static Result<Sampling> parse(Args args, std::string_view keyword = "");

  // How many members to draw from a value that has `size` of them. With repeats, a few bytes of request could
  // ask for more than the server can hold, so that is refused.
  Result<size_t> count_from(const ValueHandle& value, size_t size) const;

  size_t count = 0;
  bool repeats = false;
  bool with_values = false;
};

}  // namespace rk
