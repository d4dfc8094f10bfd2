#include "features/compression/sweep.hpp"

#include "redkite/base/hash.hpp"

namespace rk::compression {
namespace {

constexpr size_t kBytesPerCredit = 8;
constexpr size_t kCostOfVisit = 4;
constexpr size_t kCostPerStep = 1024;
constexpr size_t kKeysPerGathering = 128;

}  // namespace

void Sweep::step(Keyspace& keyspace, const Compressor& compressor, Moves moves,
                 FunctionRef<Outcome(const Place&)> visit) {
  size_t cost = 0;
  if (gathered_.empty()) {
    if (keys_since_earning_ >= keyspace.total_key_count()) {  // A whole round has found nothing.
      keys_since_earning_ = 0;
      credit_ = 0;
      return;
    }
    cost = gather(keyspace, compressor);
    keys_since_earning_ += cost;
  }
  size_t earned = 0;
  for (; !gathered_.empty() && cost < kCostPerStep; gathered_.pop_back()) {
    Entry* entry = keyspace.find_by_hash(gathered_db_, gathered_.back());
    if (entry == nullptr) continue;
    const Outcome outcome = visit({keyspace, gathered_db_, gathered_.back(), *entry});
    const size_t work = kCostOfVisit + outcome.bytes_worked_on / kBytesPerCredit;
    cost += work;
    earned += outcome.bytes_saved + outcome.bytes_sampled;
    if (outcome.has_moved && moves == Moves::kAreFree) earned += 2 * work;
  }
  if (earned > 0) keys_since_earning_ = 0;
  grant(static_cast<int64_t>(earned) - static_cast<int64_t>(cost));
}

size_t Sweep::gather(const Keyspace& keyspace, const Compressor& compressor) {
  for (; keyspace.key_count(db_) == 0; cursor_ = 0) db_ = (db_ + 1) % keyspace.database_count();
  size_t count = 0;
  gathered_db_ = db_;
  cursor_ = keyspace.scan(db_, cursor_, kKeysPerGathering, [&](const Entry& entry) {
    ++count;
    if (entry.compressed() || compressor.is_candidate(entry)) gathered_.push_back(hash_of(entry.key()));
  });
  if (cursor_ == 0) db_ = (db_ + 1) % keyspace.database_count();
  return count;
}

}  // namespace rk::compression
