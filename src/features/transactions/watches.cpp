#include "features/transactions/watches.hpp"

#include "redkite/engine/info.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

struct Watches::Watcher {
  memory::TransientVector<std::pair<int, StringMap<Watchers>::pointer>> keys;
  bool disturbed = false;
};

Watches::Watches(Engine& engine)
    : keyspace_(engine.keyspace),
      watchers_(keyspace_.database_count()),
      on_change_(
          keyspace_.signals.changed, [this](int db, std::string_view key, Cause) { note_change(db, key); },
          Initially::kStopped),
      on_flush_(
          keyspace_.signals.before_flush,
          [this](int flushed) {
            for (int db = 0; db < keyspace_.database_count(); ++db) {
              if (flushed == db || flushed == kAllDatabases) disturb_existing(db, db);
            }
          },
          Initially::kStopped),
      on_swap_(
          keyspace_.signals.before_swap,
          [this](int first, int second) {
            if (first == second) return;
            for (const int db : {first, second}) {
              for (const int holder : {first, second}) disturb_existing(db, holder);
            }
          },
          Initially::kStopped),
      on_close_(engine.hooks.session_closed, [this](Session& session) { end(session); }),
      on_reset_(engine.hooks.session_reset, [this](Session& session) { end(session); }),
      on_discard_(engine.hooks.transaction_discarded, [this](Session& session) { end(session); }),
      on_describe_(engine.hooks.describe_session, std::bind_front(&Watches::describe, this)),
      on_info_(engine.hooks.info, [this](Info& info) {
        size_t key_count = 0;
        for (const auto& by_key : watchers_) key_count += by_key.size();
        info.add(Info::kClients, "watching_clients", client_count_);
        info.add(Info::kClients, "total_watched_keys", key_count);
      }) {}

size_t Watches::bytes_for_key(const std::string& key) {
  constexpr size_t kFirstBucketsBytes = 13 * sizeof(void*);  // Of its Watchers.
  return memory::kNodeBytes<StringMap<Watchers>::value_type> + memory::heap_bytes_of(key) +
         kFirstBucketsBytes;
}

void Watches::add(Session& session, int db, std::string_view key) {
  const ReadScope scope(keyspace_);
  const bool exists = keyspace_.find(db, key) != nullptr;
  auto& watcher = session.state.get<Watcher>();
  auto& place = *watchers_[db].try_emplace(std::string(key)).first;
  if (place.second.empty()) map_bytes_.add(bytes_for_key(place.first));
  if (!place.second.emplace(&watcher, exists).second) return;
  map_bytes_.add(memory::kNodeBytes<Watchers::value_type>);
  if (watcher.keys.empty()) ++client_count_;
  watcher.keys.emplace_back(db, &place);
  listen_while_needed();
}

bool Watches::end(Session& session) {
  auto* watcher = session.state.find<Watcher>();
  if (watcher == nullptr || watcher->keys.empty()) return true;
  for (const auto& [db, place] : watcher->keys) {
    const ReadScope scope(keyspace_);
    // Expiry is a change, also where the key is only hidden: on a replica and under CLIENT PAUSE.
    if (session.transaction.open && session.closing == Session::Closing::kNo &&
        keyspace_.find(db, place->first) == nullptr) {
      watcher->disturbed |= place->second.at(watcher);
    }
    place->second.erase(watcher);
    map_bytes_.subtract(memory::kNodeBytes<Watchers::value_type>);
    if (!place->second.empty()) continue;
    map_bytes_.subtract(bytes_for_key(place->first));
    watchers_[db].erase(watchers_[db].find(place->first));
    memory::shrink_if_sparse(watchers_[db]);
  }
  memory::reset_scratch(watcher->keys);
  --client_count_;
  listen_while_needed();
  const bool was_disturbed = std::exchange(watcher->disturbed, false);
  return !was_disturbed;
}

void Watches::note_change(int db, std::string_view key) {
  const auto found = watchers_[db].find(key);
  if (found == watchers_[db].end()) return;
  // Removing a key that had lapsed before WATCH changes nothing for that watcher.
  const bool is_stored = keyspace_.find_stored(db, key) != nullptr;
  for (const auto& [watcher, existed] : found->second) watcher->disturbed |= existed || is_stored;
}

void Watches::disturb_existing(int db, int holder) {
  for (const auto& [key, watchers] : watchers_[db]) {
    const ReadScope scope(keyspace_);
    if (keyspace_.find(holder, key) == nullptr) continue;
    for (const auto& [watcher, existed] : watchers) watcher->disturbed = true;
  }
}

void Watches::listen_while_needed() {
  const bool listening = client_count_ > 0;
  on_change_.listen(listening);
  on_flush_.listen(listening);
  on_swap_.listen(listening);
}

void Watches::describe(const Session& session, SessionFacts& facts) const {
  const auto* watcher = session.state.find<Watcher>();
  if (watcher == nullptr) return;
  facts.watched_keys = watcher->keys.size();
  if (watcher->disturbed) facts.flags += 'd';
}

}  // namespace rk
