// Blocked clients. A waiter is served, first come first served, by running its handler again after the
// command that changed one of its keys. If the handler waits again, it keeps its place and its deadline.
#pragma once

#include <array>
#include <deque>
#include <list>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/scheduler.hpp"
#include "redkite/keyspace/keyspace.hpp"
#include "redkite/resp/argv.hpp"

namespace rk {

class Call;
class Engine;
class Session;
struct Error;

struct Wait {
  Argv keys;  // With none, only Waiters::retry runs the handler again.
  // Run again only when a key holds this type. Without one: after any change, also a deletion or flush.
  std::optional<Type> type;
  int64_t timeout_ms = 0;  // Zero means none.
  // While this waiter goes on waiting, those behind it are not tried.
  bool holds_up_queue = false;
  // Waiters of one group want the same thing from a key, so when one finds nothing, the rest are not tried.
  std::optional<std::string_view> group;
  // The words to run again, if not the original ones: XREAD's `$` has to become an ID.
  Argv retry_as;
  // Writes the reply when time runs out. The default is a null array.
  void (*on_timeout)(Call&) = nullptr;
};

class Waiters {
 public:
  using Queue = std::list<Session*>;

  explicit Waiters(Engine& engine);
  ~Waiters();

  // For Call::wait.
  void add(Call& call, const Wait& wait);
  void forget(Session& session);

  // Marks a key as worth another try, as a change to it does.
  void wake(int db, std::string_view key);
  // For a feature that keeps its own queues: runs `task` when waiters are next served.
  void defer(std::function<void()> task) { deferred_.push_back(std::move(task)); }
  bool has_ready() const { return !ready_.empty() || !deferred_.empty(); }
  // Only between commands.
  void serve_ready();
  void retry(Session& session);

  // Ends the wait with the timeout's reply, or with an error.
  void time_out(Session& session);
  void interrupt(Session& session, const Error& error);

  // A blocked session's command.
  Argv words_of(Session& session) const;
  std::vector<Session*> sessions() const;
  size_t size() const { return waiting_.size(); }
  size_t key_count() const;
  // The keys whose deletion would wake a waiter.
  size_t untyped_key_count() const;
  size_t timed_count() const;

  // However the wait has ended.
  Signal<void(Session&)> unblocked;

 private:
  struct Waiter;
  struct WaiterGroup {
    size_t size = 0;
    uint64_t exhausted_in_round = 0;
  };
  struct KeyQueue {
    uint32_t& waiting_for(std::optional<Type> type) {
      return type ? typed[static_cast<size_t>(*type)] : untyped;
    }

    Queue sessions;
    StringMap<WaiterGroup> groups;
    std::array<uint32_t, kTypeLimit> typed{};
    uint32_t untyped = 0;
    bool ready = false;
    memory::TransientBytes own_bytes{memory::Transient::kBuffers};
  };

  void wake_all(int db);
  void serve_key(int db, const std::string& key);
  void listen_while_needed();
  void release(Session& session);

  Engine& engine_;
  std::vector<StringMap<KeyQueue>> queues_;  // By database.
  std::unordered_map<Session*, std::unique_ptr<Waiter>> waiting_;
  std::deque<std::pair<int, std::string>> ready_;
  std::deque<std::function<void()>> deferred_;
  uint64_t rounds_ = 0;  // Of trying a key's waiters.
  bool serving_ = false;
  decltype(Keyspace::Signals::changed)::Subscription on_change_;
  decltype(Keyspace::Signals::before_flush)::Subscription on_flush_;
  decltype(Keyspace::Signals::before_swap)::Subscription on_swap_;
};

}  // namespace rk
