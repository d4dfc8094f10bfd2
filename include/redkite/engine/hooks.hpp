// Where features attach to the engine. Listeners are called in the order in which they began to listen.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/signal.hpp"
#include "redkite/base/status.hpp"

namespace rk {

class Call;
class Info;
class Session;
struct ShutdownOptions;

// What features know of a client, for CLIENT LIST.
struct SessionFacts {
  std::string flags;
  std::string user = "default";
  size_t channels = 0;
  size_t patterns = 0;
  size_t shard_channels = 0;
  size_t watched_keys = 0;
  int64_t redirect = -1;
};

// Who could learn something from the compressed size of a key's value.
struct Audience {
  uint64_t id = 0;                // Keys with the same ID may share a dictionary.
  bool has_blind_writer = false;  // One who may add to the value but not read it: it must stay plain.
};

struct Hooks {
  // An error is sent to the new client, which is then closed.
  Signal<Status(Session&)> session_opened;
  Signal<void(Session&)> session_reset;          // By RESET.
  Signal<void(Session&)> transaction_discarded;  // Because EXEC itself was refused.
  // As soon as the client is known to be gone. Forget the session here.
  Signal<void(Session&)> session_closed;
  Signal<void(const Session&, SessionFacts&)> describe_session;

  Signal<Status(Session&, std::string_view user, std::string_view password)> authenticate;
  // Add each user's line, as ACL LIST gives it.
  Signal<void(std::vector<std::string>& lines)> list_users;
  // Fails unless there is a user of this name.
  Signal<Status(std::string_view user)> check_user;
  // May this user run this? Asked again for each command of EXEC, of a script, and on waking.
  Signal<Status(Call&)> authorize;
  // May this user read every key, as SORT's patterns could?
  Signal<Status(Call&)> authorize_all_keys;
  // May this user use every key that has this prefix, in database 0? `key_use` is as in a command's row.
  Signal<Status(Call&, std::string_view prefix, uint16_t key_use)> authorize_prefix;
  // Fails if other nodes hold some of the keys, so that an answer about all of them would be incomplete.
  Signal<Status()> check_holds_all_keys;
  Signal<void(std::string_view key, Audience&)> find_audience;

  // The session's `last_command`, which is null if unknown, got an error without running or being queued.
  Signal<void(Session&)> refused;
  // Around every handler: nested ones, and each attempt of a blocking one.
  Signal<void(Call&)> before_run;
  Signal<void(Call&, Status)> after_run;
  // For each command that is timed on its own, which every slow one is. See Stopwatch.
  Signal<void(Call&, int64_t duration_ns)> timed;
  // After a client's command and its reply, before waiters are served.
  Signal<void()> after_command;

  Signal<void()> tick;         // `hz` times a second.
  Signal<void()> end_of_turn;  // Before the journal is flushed and replies leave.

  // The time of day has been set forward, or back if negative. Between commands, before Engine::now follows.
  Signal<void(int64_t step_ms)> clock_stepped;

  Signal<void(Info&)> info;
  Signal<void(FunctionRef<void(std::string_view name, int64_t value)> add)> memory_stats;
  Signal<void()> reset_stats;
  // Something other than a command held up the loop. For LATENCY, which names it as Redis does: "aof-write".
  Signal<void(std::string_view event, int64_t duration_ns)> stalled;

  // Once, when all features exist and the server listens. An exception stops the start, with its message.
  Signal<void()> start;
  // An error keeps the server running.
  Signal<Status(const ShutdownOptions&)> before_shutdown;
  // These two are for the server to hear: end the loop; and serve other clients once, from inside a long
  // command.
  Signal<void()> stop;
  Signal<void()> serve_meanwhile;
};

}  // namespace rk
