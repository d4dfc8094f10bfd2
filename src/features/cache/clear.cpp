#include "features/cache/clear.hpp"

#include <algorithm>
#include <unordered_map>

#include "features/cache/tickets.hpp"
#include "features/locks/lock_value.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

constexpr size_t kMostPrefixes = 1024;
constexpr size_t kKeysPerSlice = 1024;
constexpr int64_t kMsBetweenTriesWhilePostponed = 10;

struct Progress {
  Cursor cursor = 0;
  int64_t deleted = 0;
};

// The calls that are between two slices.
class UnfinishedClears {
 public:
  explicit UnfinishedClears(Engine& engine)
      : engine_(engine),
        on_unblock_(engine.waiters().unblocked, [this](Session& session) { clears_.erase(&session); }),
        // A cursor means nothing in another database's table.
        on_swap_(engine.keyspace.signals.before_swap, [this](int first, int second) {
          for (auto& [session, clear] : clears_) {
            if (session->db == first || session->db == second) clear.progress.cursor = 0;
          }
        }) {}

  Progress progress_of(Session& session) const { return clears_.at(&session).progress; }

  Status continue_later(Call& call, Progress progress, int64_t delay_ms) {
    RK_TRY(call.wait({.on_timeout = answer_unblock}));
    Session& session = call.session();
    if (!session.blocked) return kOk;  // It is closing.
    Clear& clear = clears_.try_emplace(&session, engine_, session).first->second;
    clear.progress = progress;
    clear.timer.start(delay_ms);
    return kOk;
  }

 private:
  struct Clear {
    Clear(Engine& engine, Session& session)
        : timer(engine.scheduler, [&engine, &session] { engine.waiters().retry(session); }) {}

    Progress progress;
    Timer timer;
  };

  static void answer_unblock(Call& call) {
    static constexpr Error kUnfinished{"UNBLOCKED CACHE.CLEAR was stopped before it had finished"};
    call.reply().error(kUnfinished);
  }

  Engine& engine_;
  std::unordered_map<Session*, Clear> clears_;
  Subscription<&Waiters::unblocked> on_unblock_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
};

bool starts_with_any(std::string_view key, Argv prefixes) {
  return std::ranges::any_of(prefixes, [key](std::string_view prefix) { return key.starts_with(prefix); });
}

// A pattern can admit a prefix but not every key under it, so ACL is asked as if the key had been named.
bool may_delete(const Call& call, std::string_view key) {
  Engine& engine = call.engine();
  if (call.session().replays || !engine.hooks.authorize.heard()) return true;
  const std::string_view words[] = {call.arg(0), key};
  Call named(engine, call.session(), call.command(), words, call.reply(), call.origin());
  return engine.hooks.authorize(named).ok();
}

void clear_slice(Call& call, Progress& progress) {
  const Argv prefixes = call.args_from(1);
  std::vector<std::string> keys;
  progress.cursor = call.keyspace().scan(call.db(), progress.cursor, kKeysPerSlice, [&](const Entry& entry) {
    if (starts_with_any(entry.key(), prefixes) && !Lock::in(entry)) keys.emplace_back(entry.key());
  });
  std::vector<std::string_view> words = {"UNLINK"};
  for (const std::string& key : keys) {
    if (!may_delete(call, key)) continue;
    auto value = call.edit_any(key, event::kDel);
    if (!value.exists()) continue;
    value.erase();
    // Redis as a cluster's replica expects all keys of one command to be in one slot.
    if (call.keyspace().has_slots()) {
      call.replay_as(words[0], key);
    } else {
      words.push_back(key);
    }
    ++progress.deleted;
  }
  if (words.size() > 1) call.replay_words(words);
}

Status begin_clear(Call& call) {
  static constexpr Error kEmptyPrefix{"ERR a prefix must not be empty"};
  static constexpr Error kTooMany{"ERR at most 1024 prefixes can be cleared at once"};
  const Argv prefixes = call.args_from(1);
  if (prefixes.size() > kMostPrefixes) return kTooMany;
  if (std::ranges::any_of(prefixes, &std::string_view::empty)) return kEmptyPrefix;
  // Before any key goes: a load that began earlier could otherwise store behind the cursor.
  call.engine().feature<Tickets>().void_keys_if(
      call.db(), [prefixes](std::string_view key) { return starts_with_any(key, prefixes); });
  return kOk;
}

}  // namespace

Status cache_clear(Call& call) {
  auto& unfinished = call.engine().feature<UnfinishedClears>();
  Progress progress;
  if (call.origin() == Origin::kRetry) {
    progress = unfinished.progress_of(call.session());
    // A woken command passes no guard unless it asks.
    const Guards& guards = call.engine().guards;
    RK_TRY(guards.check_write(call));
    if (guards.postpones(call))
      return unfinished.continue_later(call, progress, kMsBetweenTriesWhilePostponed);
  } else {
    RK_TRY(begin_clear(call));
  }
  do {
    clear_slice(call, progress);
  } while (progress.cursor != 0 && !call.may_wait());
  if (progress.cursor != 0) return unfinished.continue_later(call, progress, 0);
  return call.reply().integer(progress.deleted);
}

}  // namespace rk
