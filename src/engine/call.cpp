#include "redkite/engine/call.hpp"

#include "redkite/base/check.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/renaming.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

Call::Call(Engine& engine, Session& session, CommandEntry& command, Argv argv, Reply& reply, Origin origin)
    : engine_(engine),
      keyspace_(engine.keyspace),
      session_(session),
      command_(command),
      argv_(argv),
      reply_(reply),
      db_(session.db),
      origin_(origin),
      touches_(!session.no_touch) {}

const Config& Call::config() const { return engine_.config; }

uint32_t Call::flags() const {
  return command_.extras.find_flags != nullptr ? command_.extras.find_flags(*this) : command_.flags;
}

bool Call::is_recorded() const { return engine_.journal.active() && !session_.replays && !unrecorded_; }

void Call::replay_words(Argv words) {
  RK_CHECK(!words.empty());
  if (!wants_replay()) return;
  const bool starts_as_typed = words[0].data() == argv_[0].data();
  if (!starts_as_typed || !is_renamed(command_)) return engine_.journal.record(db_, words);
  std::vector<std::string_view> restored(words.begin(), words.end());
  restored[0] = top_row(command_).name;
  engine_.journal.record(db_, restored);
}

bool Call::may_wait() const {
  return (origin_ == Origin::kClient || origin_ == Origin::kRetry) && !session_.replays;
}

Status Call::wait(const Wait& wait) {
  RK_CHECK(!waiting_);
  if (!may_wait()) {
    if (wait.on_timeout == nullptr) return reply_.null_array();
    wait.on_timeout(*this);
    return kOk;
  }
  waiting_ = true;
  if (origin_ == Origin::kClient && session_.closing == Session::Closing::kNo)
    engine_.waiters().add(*this, wait);
  return kOk;
}

Status Call::wait_for_type(Type type, Argv keys, int64_t timeout_ms) {
  return wait({.keys = keys, .type = type, .timeout_ms = timeout_ms});
}

}  // namespace rk
