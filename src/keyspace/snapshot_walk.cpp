#include "redkite/keyspace/snapshot_walk.hpp"

#include <algorithm>

#include "keyspace/database_walk.hpp"

namespace rk {

SnapshotWalk::SnapshotWalk(Keyspace& keyspace, Sink& sink) {
  for (int db = 0; db < keyspace.database_count(); ++db) {
    KeyTable& table = *keyspace.tables_[db];
    if (table.entries.size() > 0) remaining_.push_back(std::make_unique<DatabaseWalk>(table, db, sink));
  }
}

SnapshotWalk::~SnapshotWalk() = default;

void SnapshotWalk::step() {
  RK_CHECK(!done());
  // A flushed table goes first, since that frees it.
  auto next = std::ranges::find_if(remaining_, &DatabaseWalk::is_flushed);
  if (next == remaining_.end()) next = remaining_.begin();
  (*next)->step();
  if (!(*next)->done()) return;
  const std::unique_ptr<DatabaseWalk> finished = std::move(*next);
  remaining_.erase(next);
  next = std::ranges::find_if(remaining_, &DatabaseWalk::is_flushed);
  if (next != remaining_.end()) (*next)->take_over_count(*finished);
}

bool SnapshotWalk::preview(FunctionRef<void(const Entry&)> visit) {
  if (previewed_count_ < remaining_.size() && !remaining_[previewed_count_]->preview(visit))
    ++previewed_count_;
  return previewed_count_ < remaining_.size();
}

void SnapshotWalk::abandon() {
  for (const auto& database : remaining_) database->abandon();
}

}  // namespace rk
