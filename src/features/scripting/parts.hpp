// What the files of EVAL and FCALL share.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {
class CommandTable;
}

namespace rk::lua {

// The flags and keys of the commands that run a program, and of their _RO forms.
inline constexpr uint32_t kRunsProgram = kNoScript | kWhileStale | kSkipMonitor | kNoMandatoryKeys | kQuick;
inline constexpr KeySpec kProgramKeys = counted_keys(use::kReadUpdate, 2);
inline constexpr KeySpec kReadOnlyProgramKeys = counted_keys(use::kRead, 2);

inline constexpr Command::Extras kOnEveryShard{.tips = tips::kEveryShard};
inline constexpr Command::Extras kOnAnyShard{.tips =
                                                 "request_policy:all_shards response_policy:one_succeeded"};

// Whether the subcommand has no argument, SYNC or ASYNC. Flushing is always done at once.
inline bool has_flush_mode(const Call& call) {
  Args args(call.args_from(2));
  if (!args.take("SYNC")) args.take("ASYNC");
  return !args.more();
}

void add_script_commands(CommandTable& table);
void add_function_commands(CommandTable& table);

}  // namespace rk::lua
