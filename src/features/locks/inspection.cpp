#include "features/locks/inspection.hpp"

#include <algorithm>

#include "features/connection/client_name.hpp"
#include "features/locks/locks.hpp"
#include "types/common/scan_options.hpp"

namespace rk {
namespace {

struct NamedHolder {
  std::string owner;
  Holder holder;
};

Grantee grantee_in(const Engine& engine, uint64_t session_id, UnixMs granted_at) {
  const Session* session = engine.find_session(session_id);
  if (session == nullptr) return {granted_at};
  return {granted_at, session->peer.address, ClientNames::of(*session).name};
}

// Oldest first.
std::vector<NamedHolder> live_holders(const Call& call, const Lock& lock) {
  std::vector<NamedHolder> holders;
  lock.for_each_holder([&](std::string_view owner, const Holder& holder) {
    // A replica keeps an ended lease until its primary removes it.
    if (holder.deadline >= call.now()) holders.push_back({std::string(owner), holder});
  });
  std::ranges::sort(holders, {}, [](const NamedHolder& named) { return named.holder.token; });
  if (lock.is_exclusive() && !holders.empty()) {
    const LockIndex& index = call.engine().feature<LockIndex>();
    if (const auto grant = index.find_grant(call.db(), call.arg(1), lock.newest_token()))
      holders.front().holder.grantee = grantee_in(call.engine(), grant->session_id, grant->granted_at);
  }
  return holders;
}

std::optional<std::string_view> if_known(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void describe_holder(const Call& call, const NamedHolder& named) {
  const Grantee& grantee = named.holder.grantee;
  std::optional<int64_t> age_ms;
  if (grantee.granted_at != 0) age_ms = std::max<int64_t>(call.now() - grantee.granted_at, 0);
  Reply& reply = call.reply();
  reply.map(7);
  reply.field("owner", named.owner);
  reply.field("token", named.holder.token);
  reply.field("holds", named.holder.holds);
  reply.field("ttl", named.holder.deadline - call.now());
  reply.field("age", age_ms);
  reply.field("address", if_known(grantee.address));
  reply.field("name", if_known(grantee.name));
}

void describe_place(const Call& call, const Place& place) {
  const Grantee client = grantee_in(call.engine(), place.session_id, 0);
  Reply& reply = call.reply();
  reply.map(5);
  reply.field("owner", place.owner);
  reply.field("mode", place.terms.mode.name());
  reply.field("age", (call.engine().clock.steady_ns() - place.arrived_at_ns) / 1'000'000);
  reply.field("address", if_known(client.address));
  reply.field("name", if_known(client.name));
}

}  // namespace

Status lock_info(Call& call) {
  const Entry* entry = call.keyspace().find(call.db(), call.arg(1));  // Watching a lock is no cache hit.
  const auto lock = RK_TRY(Lock::expected_in(entry));
  Reply& reply = call.reply();
  if (!lock) return reply.null();
  const std::vector<NamedHolder> holders = live_holders(call, *lock);
  if (holders.empty()) return reply.null();
  const auto waiting = call.engine().feature<Locks>().lines().places_at(call.db(), call.arg(1));
  const LockMode mode = lock->mode();

  reply.map(9);
  reply.field("owner", holders.front().owner);
  reply.field("token", holders.front().holder.token);
  reply.field("holds", holders.front().holder.holds);
  reply.field("ttl", entry->deadline() - call.now());
  reply.field("waiters", waiting.size());
  reply.field("mode", mode.name());
  reply.field("limit", mode.kind == LockMode::kCounted ? std::optional(mode.limit) : std::nullopt);
  reply.bulk("holders");
  reply.array(holders.size());
  for (const NamedHolder& holder : holders) describe_holder(call, holder);
  reply.bulk("waiting");
  reply.array(waiting.size());
  for (const Place* place : waiting) describe_place(call, *place);
  return kOk;
}

Status lock_list(Call& call) {
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(1)));
  const ScanOptions options = RK_TRY(parse_scan_options(Args(call.args_from(2)), std::nullopt));
  if (options.type) return err::kSyntax;
  std::vector<std::string> keys;
  const Cursor next =
      call.engine().feature<LockIndex>().scan(call.db(), cursor, options.count, [&](std::string_view key) {
        if (options.matches(key)) keys.emplace_back(key);
      });
  // Only after the scan, since looking up a lock that has expired takes it out of the index.
  std::erase_if(keys, [&call](const std::string& key) {
    const Entry* entry = call.keyspace().find(call.db(), key);
    const auto lock = entry != nullptr ? Lock::in(*entry) : std::nullopt;
    return !lock || lock->holder_count() == 0;
  });
  call.reply().array(2);
  call.reply().bulk(NumberText(next));
  return call.reply().values(keys);
}

}  // namespace rk
