// The arguments that LMPOP, ZMPOP and their blocking forms share.
#pragma once

#include "redkite/engine/args.hpp"

namespace rk {

struct MultiPop {
  // numkeys key [key ...] FRONT | BACK [COUNT count], with the command's own words for the two ends.
  static Result<MultiPop> parse(Args args, std::string_view front, std::string_view back) {
    static constexpr Error kBadCount{"ERR count should be greater than 0"};
    const size_t key_count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, err::kBadKeyCount));
    if (key_count >= args.remaining()) return err::kSyntax;
    MultiPop pop{.keys = args.next(key_count)};
    pop.from_front = args.take(front);
    if (!pop.from_front && !args.take(back)) return err::kSyntax;
    if (args.take("COUNT", 1))
      pop.count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
    if (args.more()) return err::kSyntax;
    return pop;
  }

  Argv keys;
  bool from_front = true;
  size_t count = 1;
};

}  // namespace rk
