#include "features/search/access.hpp"

#include <set>

#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk::search {
namespace {

// The clients whose queries wait for a build.
class HeldQueries {
 public:
  explicit HeldQueries(Engine& engine)
      : engine_(engine),
        timer_(engine.scheduler, [this] { retry_all(); }),
        on_unblock_(engine.waiters().unblocked, [this](Session& session) { held_.erase(session.id); }) {}

  Status hold(Call& call) {
    constexpr int64_t kMsBetweenTries = 5;
    RK_TRY(call.wait({.on_timeout = answer_unblock}));
    if (call.session().blocked) held_.insert(call.session().id);
    if (!timer_.running()) timer_.start(kMsBetweenTries);
    return kOk;
  }

 private:
  static void answer_unblock(Call& call) {
    static constexpr Error kUnfinished{"UNBLOCKED The index is still being built"};
    call.reply().error(kUnfinished);
  }

  void retry_all() {
    for (const uint64_t id : std::set(held_)) {
      if (held_.contains(id)) engine_.waiters().retry(*engine_.find_session(id));
    }
  }

  Engine& engine_;
  std::set<uint64_t> held_;
  Timer timer_;
  Subscription<&Waiters::unblocked> on_unblock_;
};

// A query passes over a key that is due, but only removal takes a hash's due fields out of the index.
void expire_what_is_due(Keyspace& keyspace) {
  constexpr int kMostSteps = 8;
  if (keyspace.expiry_mode != ExpiryMode::kRemove) return;
  for (int step = 0; step < kMostSteps && keyspace.next_deadline() < keyspace.now(); ++step)
    keyspace.expire_some(keyspace.now());
}

}  // namespace

Status index_not_found(std::string_view name) {
  return fail("SEARCH_INDEX_NOT_FOUND Index not found: {}", name);
}

Status authorize_index(Call& call, const Definition& definition, uint16_t key_use) {
  static constexpr Error kForbidden{"NOPERM User does not have the required permissions to query the index"};
  for (const std::string& prefix : definition.prefixes) {
    if (!call.engine().hooks.authorize_prefix(call, prefix, key_use).ok()) return kForbidden;
  }
  return kOk;
}

Result<CatalogEntry*> find_index(Call& call, std::string_view name) {
  CatalogEntry* entry = call.engine().feature<Catalog>().find(name);
  if (entry == nullptr) return index_not_found(name);
  RK_TRY(authorize_index(call, entry->index->definition()));
  entry->last_used_at = call.now();
  if (call.origin() != Origin::kRetry) ++entry->uses;
  return entry;
}

Result<Index*> open_index(Call& call, std::string_view name) {
  static constexpr Error kStillLoading{"LOADING The index is still being rebuilt from the loaded keys"};
  Engine& engine = call.engine();
  CatalogEntry& entry = *RK_TRY(find_index(call, name));
  RK_TRY(engine.hooks.check_holds_all_keys());
  if (entry.build && call.now() < entry.build->holds_queries_until) {
    if (call.may_wait()) {
      RK_TRY(engine.feature<HeldQueries>().hold(call));
      return nullptr;
    }
    TimeLimit limit(engine.clock, *call.config().of<SearchSettings>().timeout_ms);
    engine.feature<Catalog>().build_until(entry, limit);
    if (entry.build && entry.build->holds_queries_until == kNever) return kStillLoading;
  }
  expire_what_is_due(call.keyspace());
  return entry.index.get();
}

Status check_timeout(const Call& call, const TimeLimit& limit) {
  if (limit.was_exceeded() && *call.config().of<SearchSettings>().on_timeout == OnTimeout::kFail)
    return kOutOfTime;
  return kOk;
}

}  // namespace rk::search
