#include "features/cache/tickets.hpp"

#include "features/locks/fence.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

Tickets::Tickets(Engine& engine)
    : engine_(engine),
      fence_(engine.feature<Fence>()),
      by_key_(engine.keyspace.database_count()),
      on_change_(
          engine.keyspace.signals.changed,
          [this](int db, std::string_view key, Cause cause) {
            if (cause == Cause::kCommand) revoke(db, key);
          },
          Initially::kStopped),
      on_erase_(engine.keyspace.signals.erased_while_absent, std::bind_front(&Tickets::revoke, this),
                Initially::kStopped),
      on_flush_(engine.keyspace.signals.before_flush, std::bind_front(&Tickets::revoke_all, this),
                Initially::kStopped),
      on_swap_(
          engine.keyspace.signals.before_swap,
          [this](int first, int second) { revoke_all(first), revoke_all(second); }, Initially::kStopped),
      on_command_(
          engine.hooks.after_command, [this] { revoke_on_change_of_role(); }, Initially::kStopped) {}

void Tickets::listen(bool listening) {
  on_change_.listen(listening);
  on_erase_.listen(listening);
  on_flush_.listen(listening);
  on_swap_.listen(listening);
  on_command_.listen(listening);
}

int64_t Tickets::number_for(int db, std::string_view key) const {
  const auto found = by_key_[db].find(key);
  return found == by_key_[db].end() ? 0 : found->second->number;
}

int64_t Tickets::issue(int db, std::string_view key, int64_t lease_ms) {
  revoke_on_change_of_role();
  while (crowd_out_data()) revoke(by_age_.front().db, by_age_.front().key);
  const auto ticket = by_age_.emplace(by_age_.end(), *this, db, key, fence_.next());
  by_key_[db].emplace(ticket->key, ticket);
  bytes_ += ticket->bytes();
  ticket->lease.start(lease_ms);
  listen(true);
  return ticket->number;
}

void Tickets::revoke(int db, std::string_view key) {
  const auto node = by_key_[db].extract(key);
  if (node.empty()) return;
  engine_.waiters().wake(db, key);
  bytes_ -= node.mapped()->bytes();
  by_age_.erase(node.mapped());  // `key` may have been its own.
  constexpr size_t kMostIdleBuckets = 1024;
  if (by_key_[db].empty() && by_key_[db].bucket_count() > kMostIdleBuckets) by_key_[db] = Index();
  if (by_age_.empty()) listen(false);
}

void Tickets::revoke_all(int db) {
  for (auto next = by_age_.begin(); next != by_age_.end();) {
    const Ticket& ticket = *next++;
    if (db == kAllDatabases || db == ticket.db) revoke(ticket.db, ticket.key);
  }
}

// A primary does not pass on a delete that found nothing, so a replica cannot tell which tickets still hold.
void Tickets::revoke_on_change_of_role() {
  const bool is_replica = engine_.config.replicaof->has_value();
  if (std::exchange(issued_by_replica_, is_replica) != is_replica) revoke_all(kAllDatabases);
}

// When memory is short, tickets get an eighth of it.
bool Tickets::crowd_out_data() const {
  const size_t limit = *engine_.config.maxmemory;
  return limit != 0 && bytes_ > limit / 8 && memory::data_bytes() > limit - limit / 8;
}

}  // namespace rk
