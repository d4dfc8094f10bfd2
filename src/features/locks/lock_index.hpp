// The keys that hold locks. It follows the keyspace's commits and loads, so it makes no difference whether a
// lock came by LOCK.ACQUIRE, a replayed log, a primary, RESTORE or RENAME. A key is listed exactly while its
// entry passes Lock::in, which includes one that has expired and is not yet removed.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "features/locks/fence.hpp"
#include "features/locks/lock_edit.hpp"

namespace rk {

class LockIndex {
 public:
  // What format 1 has no field for. Only this process knows it.
  struct Grant {
    int64_t token = 0;
    uint64_t session_id = 0;
    UnixMs granted_at = 0;
  };

  explicit LockIndex(Engine& engine);

  // Finishes an edit that has added a holder.
  void commit_grant(LockEdit& edit, const Grant& grant);
  std::optional<Grant> find_grant(int db, std::string_view key, int64_t token) const;

  // As Table::scan. `visit` must not touch the keyspace.
  Cursor scan(int db, Cursor cursor, size_t count, FunctionRef<void(std::string_view key)> visit) const;

 private:
  using Keys = Table<Member>;  // A member's value is the key's latest Grant.

  void follow(const Commit& commit);
  Member& list(int db, std::string_view key, uint64_t hash);
  void unlist(int db, std::string_view key, uint64_t hash);
  bool list_if_lock(int db, const Entry& entry);
  void clear(int db);

  Keyspace& keyspace_;
  Fence& fence_;
  std::vector<std::unique_ptr<Keys>> keys_;  // By database.
  std::optional<Grant> grant_being_committed_;
  Subscription<&Keyspace::Signals::committed> on_commit_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Keyspace::Signals::loaded> on_load_;
};

}  // namespace rk
