#include "types/stream/idempotency_sweeper.hpp"

#include "redkite/engine/upkeep.hpp"
#include "redkite/keyspace/edit.hpp"
#include "types/stream/stream.hpp"

namespace rk {
namespace {

// Null unless this is a stream that has some.
const Idempotency* records_in(const Entry* entry) {
  if (entry == nullptr || entry->type() != Stream::kType) return nullptr;
  const Idempotency& records = View<Stream>(entry)->content().idempotency;
  return records.producers().empty() ? nullptr : &records;
}

}  // namespace

IdempotencySweeper::IdempotencySweeper(Engine& engine)
    : keyspace_(engine.keyspace),
      schedules_(keyspace_.database_count()),
      chore_(engine.upkeep().chores(), Chore::Priority::kBackground, [this] { return sweep_one(); }),
      on_commit_(keyspace_.signals.committed,
                 [this](const Commit& commit) { follow(commit.db, commit.key, commit.entry); }),
      on_load_(keyspace_.signals.loaded,
               [this](int db, const Entry& entry) { follow(db, entry.key(), &entry); }),
      on_swap_(keyspace_.signals.before_swap,
               [this](int first, int second) { std::swap(schedules_[first], schedules_[second]); }) {
  keyspace_.report_commits(Stream::kType);
}

void IdempotencySweeper::Schedule::remove(std::string_view key) {
  const auto found = due_by_key.find(key);
  if (found == due_by_key.end()) return;
  in_order.erase({found->second, found->first});
  due_by_key.erase(found);
}

void IdempotencySweeper::follow(int db, std::string_view key, const Entry* entry) {
  // Finding the next lapse visits every producer, so a stream keeps its time through changes. If it is
  // replaced by one whose records lapse sooner, they wait this long at most.
  constexpr int64_t kLongestWaitMs = 100'000;
  Schedule& schedule = schedules_[db];
  const Idempotency* records = records_in(entry);
  if (records == nullptr) return schedule.remove(key);
  if (schedule.due_by_key.contains(key)) return;
  const UnixMs due = std::min(records->next_lapse(), keyspace_.now() + kLongestWaitMs);
  schedule.due_by_key.emplace(key, due);
  schedule.in_order.emplace(due, key);
}

bool IdempotencySweeper::sweep_one() {
  for (int db = 0; db < keyspace_.database_count(); ++db) {
    const auto& in_order = schedules_[db].in_order;
    if (in_order.empty() || in_order.begin()->first > keyspace_.now()) continue;
    sweep(db, std::string(in_order.begin()->second));
    return true;
  }
  return false;
}

void IdempotencySweeper::sweep(int db, const std::string& key) {
  schedules_[db].remove(key);
  const Entry* entry = keyspace_.find_stored(db, key);
  if (records_in(entry) == nullptr || keyspace_.has_expired(*entry)) return;
  constexpr bool kCountsAsUse = false;
  Edit<Stream> stream(keyspace_.open(db, key, kCountsAsUse), event::kNone);
  stream->sweep_idempotency(keyspace_.now());
  follow(db, key, stream->entry());
}

}  // namespace rk
