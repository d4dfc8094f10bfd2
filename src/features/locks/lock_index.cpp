#include "features/locks/lock_index.hpp"

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"

namespace rk {

LockIndex::LockIndex(Engine& engine)
    : keyspace_(engine.keyspace),
      fence_(engine.feature<Fence>()),
      keys_(keyspace_.database_count()),
      on_commit_(keyspace_.signals.committed, [this](const Commit& commit) { follow(commit); }),
      on_flush_(keyspace_.signals.before_flush, [this](int db) { clear(db); }),
      on_swap_(keyspace_.signals.before_swap,
               [this](int first, int second) { std::swap(keys_[first], keys_[second]); }),
      on_load_(keyspace_.signals.loaded, [this](int db, const Entry& entry) { list_if_lock(db, entry); }) {
  keyspace_.report_commits(Type::kHash, Reported::kTimedKeys);
  clear(kAllDatabases);
}

void LockIndex::commit_grant(LockEdit& edit, const Grant& grant) {
  grant_being_committed_ = grant;
  edit.finish();
  RK_CHECK(!grant_being_committed_);
}

std::optional<LockIndex::Grant> LockIndex::find_grant(int db, std::string_view key, int64_t token) const {
  const Member* member = keys_[db]->find(key, hash_of(key));
  if (member == nullptr) return std::nullopt;
  const auto grant = load<Grant>(member->value().data());
  return grant.token == token ? std::optional(grant) : std::nullopt;
}

Cursor LockIndex::scan(int db, Cursor cursor, size_t count, FunctionRef<void(std::string_view)> visit) const {
  return keys_[db]->scan(cursor, count, [visit](const Member& member) { visit(member.key()); });
}

void LockIndex::follow(const Commit& commit) {
  if (grant_being_committed_) {
    store(list(commit.db, commit.key, commit.hash).value_data(), *grant_being_committed_);
    grant_being_committed_.reset();
    return;
  }
  const bool is_lock = commit.entry != nullptr && list_if_lock(commit.db, *commit.entry);
  if (!is_lock && commit.had_deadline) unlist(commit.db, commit.key, commit.hash);
}

Member& LockIndex::list(int db, std::string_view key, uint64_t hash) {
  if (Member* listed = keys_[db]->find(key, hash)) return *listed;
  Member* member = Member::make(key, sizeof(Grant));
  store(member->value_data(), Grant{});
  keys_[db]->insert(member, hash);
  return *member;
}

void LockIndex::unlist(int db, std::string_view key, uint64_t hash) {
  Member* member = keys_[db]->find(key, hash);
  if (member == nullptr) return;
  keys_[db]->unlink(member, hash);
  Member::destroy(member);
}

bool LockIndex::list_if_lock(int db, const Entry& entry) {
  if (!entry.has_deadline()) return false;
  const auto lock = Lock::in(entry);
  if (!lock) return false;
  list(db, entry.key(), hash_of(entry.key()));
  fence_.raise_to(lock->newest_token());
  return true;
}

void LockIndex::clear(int db) {
  for (int each = 0; each < std::ssize(keys_); ++each) {
    // Salted, since a load lists the keys in the keyspace's own order.
    if (db == kAllDatabases || db == each) keys_[each] = std::make_unique<Keys>(random_bits() | 1);
  }
}

}  // namespace rk
