// FT.PROFILE.

#include "features/search/query/profile.hpp"

#include "features/search/aggregate/commands.hpp"
#include "features/search/group.hpp"
#include "features/search/hybrid/commands.hpp"
#include "features/search/results/search.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search {
namespace {

Status ft_profile(Call& call) {
  static constexpr Error kNoKind{"No `SEARCH`, `AGGREGATE`, or `HYBRID` provided"};
  static constexpr Error kNoQuery{"The QUERY keyword is expected"};
  Args args(call.args_from(2));
  decltype(&run_search) run = nullptr;
  if (args.take("SEARCH")) {
    run = run_search;
  } else if (args.take("AGGREGATE")) {
    run = run_aggregate;
  } else if (args.take("HYBRID")) {
    run = run_hybrid;
  } else {
    return kNoKind;
  }
  Profile profile(call.engine().clock,
                  args.take("LIMITED") ? Profile::Detail::kLimited : Profile::Detail::kFull);
  if (!args.take("QUERY", 1)) return kNoQuery;
  RK_TRY(run(call, call.arg(1), args, &profile));
  profile.end_reply(call.reply());
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"ft.profile", ft_profile, min_words(5), kRead, {},
     "index <SEARCH | AGGREGATE | HYBRID> [LIMITED] QUERY query [argument ...]",
     "Runs a query, and tells where its time went."},
};
// clang-format on

}  // namespace

void add_profile_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
