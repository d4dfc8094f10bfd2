// MONITOR: a live feed of the commands that run, less the administrative ones.

#include <algorithm>

#include "features/admin/diagnostics/redaction.hpp"
#include "features/admin/parts.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

std::string source_of(const Call& call) {
  const Session& session = call.session();
  if (call.origin() == Origin::kScript) return fmt::format("{} lua", call.db());
  const std::string_view address = session.peer.address;
  if (session.peer.is_unix)
    return fmt::format("{} unix:{}", session.db, address.substr(0, address.rfind(':')));
  return fmt::format("{} {}", session.db, address);
}

class Monitors {
 public:
  // A command shows once it has run, so that EXEC follows its transaction. But a script, which Redis marks as
  // skipped, comes before the commands that it calls.
  explicit Monitors(Engine& engine)
      : before_run_(
            engine.hooks.before_run,
            [this](Call& call) {
              if ((call.command().flags & kSkipMonitor) != 0) show(call);
            },
            Initially::kStopped),
        after_run_(
            engine.hooks.after_run,
            [this](Call& call, const Status&) {
              if ((call.command().flags & kSkipMonitor) == 0) show(call);
            },
            Initially::kStopped),
        on_close_(engine.hooks.session_closed, [this](Session& session) { remove(session); }),
        on_reset_(engine.hooks.session_reset, [this](Session& session) { remove(session); }),
        on_describe_(engine.hooks.describe_session, [this](const Session& session, SessionFacts& facts) {
          if (has(session)) facts.flags += 'O';
        }) {}

  bool has(const Session& session) const { return std::ranges::find(sessions_, &session) != sessions_.end(); }

  void add(Session& session) {
    sessions_.push_back(&session);
    ++session.idle_timeout_exemptions;
    listen();
  }

 private:
  void remove(Session& session) {
    if (std::erase(sessions_, &session) == 0) return;
    --session.idle_timeout_exemptions;
    listen();
  }

  void listen() {
    before_run_.listen(!sessions_.empty());
    after_run_.listen(!sessions_.empty());
  }

  void show(const Call& call) const {
    const bool from_log = call.session().replays && call.session().peer.address.empty();
    if ((call.command().flags & kAdmin) != 0 || call.origin() == Origin::kRetry || from_log) return;
    const int64_t now_us = call.engine().clock.unix_us();
    std::string line = fmt::format("+{}.{:06} [{}]", now_us / 1'000'000, now_us % 1'000'000, source_of(call));
    for (const std::string_view word : redacted_words(call)) line.append(" ").append(quote(word));
    line += "\r\n";
    for (Session* session : sessions_) session->deliver(line);
  }

  std::vector<Session*> sessions_;
  Subscription<&Hooks::before_run> before_run_;
  Subscription<&Hooks::after_run> after_run_;
  Subscription<&Hooks::session_closed> on_close_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::describe_session> on_describe_;
};

Status monitor(Call& call) {
  static constexpr Error kNested{"ERR MONITOR isn't allowed for DENY BLOCKING client"};
  if (!call.may_wait()) return kNested;
  auto& monitors = call.engine().feature<Monitors>();
  // A reply would land in the middle of the stream that this client is reading.
  if (monitors.has(call.session()) || call.session().kind == ClientClass::kReplica) return kOk;
  monitors.add(call.session());
  return call.reply().ok();
}

constexpr Command kCommands[] = {
    {"monitor", monitor, exactly(1), kOperatorOnly, {}, "", "Shows every command as the server runs it."},
};

}  // namespace

void install_monitor(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
