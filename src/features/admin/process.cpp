// Commands about the server's process: TIME, SHUTDOWN and LOLWUT.

#include <algorithm>

#include "features/admin/parts.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/version.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"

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
    {"lolwut", lolwut, min_words(1), kRead | kFast, {}, "[VERSION version]", "Draws a kite."},
};
// clang-format on

}  // namespace

void install_process_commands(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
