#include "keyspace/database_walk.hpp"

#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"

namespace rk {
namespace {

size_t bytes_for_note(const Member& note) {
  constexpr size_t kTableBytesPerRecord = 11;
  return Slab::good_size(note.total_size()) + kTableBytesPerRecord;
}

}  // namespace

DatabaseWalk::DatabaseWalk(KeyTable& table, int db, SnapshotWalk::Sink& sink)
    : table_(table), db_(db), sink_(&sink), walk_(table.entries), old_deadlines_(random_bits() | 1) {
  RK_CHECK(table.walk == nullptr);
  table.walk = this;
}

DatabaseWalk::~DatabaseWalk() {
  abandon();
  while (!done()) step();
  table_.walk = nullptr;
}

void DatabaseWalk::before_change(Entry& entry, uint64_t hash) {
  if (!walk_.needs(entry, hash)) return;
  pass_on(entry);
  entry.set_marked(true);
}

void DatabaseWalk::before_deadline_change(Entry& entry, uint64_t hash) {
  constexpr size_t kLongestValueSentAhead = 64;
  if (!walk_.needs(entry, hash) || old_deadlines_.find(entry.key(), hash) != nullptr) return;
  if (!entry.boxed() && entry.value().size() <= kLongestValueSentAhead) return before_change(entry, hash);
  Member* note = Member::make(entry.key(), sizeof(UnixMs));
  store(note->value_data(), entry.deadline());
  old_deadlines_.insert(note, hash);
  old_deadline_bytes_.add(bytes_for_note(*note));
}

// Nobody counts a table's bytes, so all data is taken to be in it. If other databases have keys, eviction
// then starts late, which is safe: a snapshot bounds the sum of data and old values, and goes to this table
// first.
void DatabaseWalk::take_flushed(std::unique_ptr<KeyTable> table) {
  RK_CHECK(table.get() == &table_);
  flushed_ = std::move(table);
  flushed_bytes_.set(memory::data_bytes());
}

void DatabaseWalk::take_over_count(DatabaseWalk& finished) {
  RK_CHECK(is_flushed() && finished.done());
  flushed_bytes_.add(finished.flushed_bytes_.get());
  finished.flushed_bytes_.set(0);
}

void DatabaseWalk::step() {
  const auto visit = [this](const Entry& entry) { return pass_on(entry); };
  if (!is_flushed()) return walk_.step(visit);
  const memory::FreedData freed;
  walk_.step_and_destroy(visit);
  flushed_bytes_.subtract(freed.bytes());
}

bool DatabaseWalk::preview(FunctionRef<void(const Entry&)> visit) {
  constexpr size_t kKeysPerStep = 8192;
  preview_cursor_ = table_.entries.scan(preview_cursor_, kKeysPerStep, [visit](const Entry& entry) {
    if (!entry.marked()) visit(entry);
  });
  return preview_cursor_ != 0;
}

bool DatabaseWalk::pass_on(const Entry& entry) {
  const UnixMs deadline = old_deadlines_.size() == 0 ? entry.deadline() : take_old_deadline(entry);
  return sink_ == nullptr || sink_->take(db_, *PlainEntry(entry), deadline);
}

UnixMs DatabaseWalk::take_old_deadline(const Entry& entry) {
  const uint64_t hash = hash_of(entry.key());
  Member* note = old_deadlines_.find(entry.key(), hash);
  if (note == nullptr) return entry.deadline();
  const auto deadline = load<UnixMs>(note->value().data());
  old_deadline_bytes_.subtract(bytes_for_note(*note));
  old_deadlines_.unlink(note, hash);
  Member::destroy(note);
  return deadline;
}

}  // namespace rk
