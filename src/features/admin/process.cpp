// Commands about the server's process: TIME, SHUTDOWN, DEBUG and LOLWUT.

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "features/admin/parts.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/version.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/debug_actions.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

Status time_of_day(Call& call) {
  const int64_t now_us = call.engine().clock.unix_us();
  return call.reply().array_of(NumberText(now_us / 1'000'000).view(), NumberText(now_us % 1'000'000).view());
}

Status shutdown(Call& call) {
  static constexpr Error kNothingToAbort{"ERR No shutdown in progress."};
  ShutdownOptions options;
  bool abort = false;
  for (Args args(call.args_from(1)); args.more();) {
    if (!options.save && args.take("NOSAVE")) {
      options.nosave = true;
    } else if (!options.nosave && args.take("SAVE")) {
      options.save = true;
    } else if (args.take("NOW")) {
      options.now = true;
    } else if (args.take("FORCE")) {
      options.force = true;
    } else if (args.take("ABORT")) {
      abort = true;
    } else {
      return err::kSyntax;
    }
  }
  // A shutdown runs to its end within one command, so no other can find it under way.
  if (abort)
    return options.save || options.nosave || options.now || options.force ? err::kSyntax : kNothingToAbort;
  log::notice("Stopping on SHUTDOWN from {}", call.session().peer.address);
  RK_TRY(call.engine().shut_down(options));
  call.session().close(Session::Closing::kAfterOutput);
  return kOk;
}

Status debug(Call& call) {
  for (const Command& action : call.engine().feature<DebugActions>().all()) {
    if (equals_ignoring_case(action.name, call.arg(1)) && action.accepts(call.arg_count()))
      return action.run(call);
  }
  return too_many_arguments(call);
}

Status debug_help(Call& call) { return help_for(call, "debug", call.engine().feature<DebugActions>().all()); }

Status debug_sleep(Call& call) {
  const auto ns = static_cast<int64_t>(std::clamp(to_double(call.arg(2)).value_or(0), 0.0, 1e9) * 1e9);
  timespec left{ns / 1'000'000'000, ns % 1'000'000'000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
  return call.reply().ok();
}

Status debug_set_active_expire(Call& call) {
  call.engine().upkeep().sweeps = to_integer(call.arg(2)).value_or(0) != 0;
  return call.reply().ok();
}

Status lolwut(Call& call) {
  constexpr std::string_view kKite = R"art(
 __                       __
 \ ''--..__  .-.  __..--'' /
  ''-.._   ''   ''   _..-''
        ''--.   .--''
            /   \
           /_.^._\
)art";
  Args args(call.args_from(1));
  if (args.take("VERSION", 1)) RK_TRY(parse_integer(args.next()));
  return call.reply().verbatim(
      fmt::format("{}\nredkite {}, answering as Redis ver. {}\n", kKite, redkite_version(), kRedisVersion));
}

// While a script is busy, a save would hold half of its writes.
uint32_t shutdown_flags(const Call& call) {
  const auto is_nosave = [](std::string_view word) { return equals_ignoring_case(word, "NOSAVE"); };
  const uint32_t flags = call.command().flags;
  return std::ranges::any_of(call.argv(), is_nosave) ? flags : flags & ~kWhileBusy;
}

// clang-format off
constexpr Command kCommands[] = {
    {"time", time_of_day, exactly(1), kAnyTime | kFast, {},
     "", "Gives the server's time, in seconds and microseconds.", {.tips = tips::kVaries}},
    {"shutdown", shutdown, min_words(1), kOperatorOnly | kNoMulti | kWhileBusy, {},
     "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", "Saves if need be, and stops the server.",
     {.find_flags = shutdown_flags}},
    {"debug", debug, min_words(2), kOperatorOnly | kProtectedCommand, {},
     "subcommand [argument ...]", "Aids testing; DEBUG HELP lists how. Needs enable-debug-command."},
    {"lolwut", lolwut, min_words(1), kRead | kFast, {}, "[VERSION version]", "Draws a kite."},
};

constexpr Command kDebugActions[] = {
    {"help", debug_help, exactly(2), 0, {}, "", "Lists these subcommands."},
    {"sleep", debug_sleep, exactly(3), 0, {}, "seconds", "Stops the whole server for a while."},
    {"set-active-expire", debug_set_active_expire, exactly(3), 0, {},
     "<0 | 1>", "With 0, keys expire only when they are looked up."},
};
// clang-format on

}  // namespace

void install_process_commands(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<DebugActions>().add(kDebugActions);
}

}  // namespace rk
