#pragma once

#include "redkite/engine/args.hpp"
#include "redkite/keyspace/event.hpp"
#include "types/list/list.hpp"

namespace rk {

// One end of a list, and its names in commands and events.
struct Side {
  End end;
  std::string_view keyword;
  std::string_view push_command;
  std::string_view pop_command;
  Event push;
  Event pop;
};

inline constexpr Side kLeft{End::kFront,          "LEFT", "LPUSH", "LPOP", {"lpush", kListEvents},
                            {"lpop", kListEvents}};
inline constexpr Side kRight{End::kBack,           "RIGHT", "RPUSH", "RPOP", {"rpush", kListEvents},
                             {"rpop", kListEvents}};

inline Result<const Side*> parse_side(std::string_view word) {
  if (equals_ignoring_case(word, kLeft.keyword)) return &kLeft;
  if (equals_ignoring_case(word, kRight.keyword)) return &kRight;
  return err::kSyntax;
}

}  // namespace rk
