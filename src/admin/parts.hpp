// The parts of install_admin, one for each file of commands.
#pragma once

#include <string_view>

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

inline constexpr uint32_t kOperatorOnly = kAdmin | kNoScript | kAnyTime;

namespace tips {
inline constexpr std::string_view kVaries = "nondeterministic_output";
inline constexpr std::string_view kUnordered = "nondeterministic_output_order";
inline constexpr std::string_view kEveryNode = "request_policy:all_nodes response_policy:all_succeeded";
inline constexpr std::string_view kShardReport =
    "nondeterministic_output request_policy:all_shards response_policy:special";
}  // namespace tips

// For a subcommand whose arity has no upper bound in its row.
inline Status too_many_arguments(const Call& call) {
  return fail("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
              call.arg(1).substr(0, 128), uppercase(call.arg(0)));
}

void install_absent_features(Engine& engine);
void install_client_commands(Engine& engine);
void install_command_commands(Engine& engine);
void install_config_commands(Engine& engine);
void install_hotkeys(Engine& engine);
void install_info(Engine& engine);
void install_latency(Engine& engine);
void install_memory_commands(Engine& engine);
void install_monitor(Engine& engine);
void install_pause(Engine& engine);
void install_process_commands(Engine& engine);
void install_slowlog(Engine& engine);

}  // namespace rk
