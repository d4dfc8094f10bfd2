// Which clients WATCH which keys, and whether any of those has changed since.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Watches {
 public:
  explicit Watches(Engine& engine);

  void add(Session& session, int db, std::string_view key);
  // Forgets the session's keys, and says whether all of them are as they were.
  bool end(Session& session);

 private:
  struct Watcher;
  // For each, whether the key existed when it began to watch.
  using Watchers = std::unordered_map<Watcher*, bool>;

  static size_t bytes_for_key(const std::string& key);
  void note_change(int db, std::string_view key);
  // The keys watched in `db` that exist in `holder`.
  void disturb_existing(int db, int holder);
  void listen_while_needed();
  void describe(const Session& session, SessionFacts& facts) const;

  Keyspace& keyspace_;
  std::vector<StringMap<Watchers>> watchers_;  // By database.
  size_t client_count_ = 0;
  memory::TransientBytes map_bytes_{memory::Transient::kBuffers};  // About what `watchers_` takes.
  Subscription<&Keyspace::Signals::changed> on_change_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Hooks::session_closed> on_close_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::transaction_discarded> on_discard_;
  Subscription<&Hooks::describe_session> on_describe_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
