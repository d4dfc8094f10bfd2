#include "features/compression/compression.hpp"

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk::compression {
namespace {

// Background work is in no hurry, so it takes less of a turn than a chore may.
constexpr int kStepsPerTurn = 4;
constexpr int kStepsPerCommand = 8;
constexpr size_t kMostHotValuesPerCommand = 64;
// In a full server a hot value takes another's place, which costs as much as five reads.
constexpr uint32_t kHotReadsPerExchange = 64;

size_t growth_of(const Entry& compressed) {
  const size_t plain_bytes = Slab::good_size(plain_total_size(compressed));
  return plain_bytes - std::min(plain_bytes, Slab::good_size(compressed.total_size()));
}

}  // namespace

Compression::Compression(Engine& engine)
    : engine_(engine),
      keyspace_(engine.keyspace),
      settings_(engine.config.of<CompressionSettings>()),
      compressor_(engine, settings_),
      relief_(engine, compressor_),
      chore_(engine.upkeep().chores(), Chore::Priority::kBackground, [this] { return work_in_background(); }),
      reclaimer_(engine.upkeep().memory_limit(), [this] { return *settings_.enabled && relief_.step(); }),
      on_tick_(engine.hooks.tick, [this] { tend(); }),
      on_run_(
          engine.hooks.after_run, [this](const Call& call, const Status&) { after_command(call); },
          Initially::kStopped),
      on_plain_(keyspace_.signals.left_plain, std::bind_front(&Compression::note_plain, this)),
      on_read_(keyspace_.signals.read_compressed, std::bind_front(&Compression::note_read, this)),
      on_load_(keyspace_.signals.loading,
               [this](Keyspace& loading, int db, uint64_t hash) {
                 if (Entry* entry = relief_.has_room_for(0) ? nullptr : loading.find_by_hash(db, hash))
                   relief_.make_room_for({loading, db, hash, *entry});
               }),
      on_suspensions_(engine.upkeep().suspensions_changed, [this] { apply_settings(); }) {
  settings_.enabled.on_change([this] { apply_settings(); });
  engine.config.maxmemory.on_change([this] { apply_settings(); });
  apply_settings();
}

// A log or a primary brings at once what was written over days, so even without `maxmemory` it may be more
// than fits plain.
void Compression::apply_settings() {
  on_plain_.listen(*settings_.enabled && (*engine_.config.maxmemory != 0 || engine_.upkeep().suspended()));
  on_load_.listen(*settings_.enabled);
}

void Compression::tend() {
  collect_trainings();
  compressor_.tend();
  relief_.tend();
  sweep_.grant(Sweep::kCreditPerTick);
}

void Compression::collect_trainings() {
  if (!compressor_.collect_trainings()) return;
  relief_.try_afresh();
  sweep_.grant(Sweep::kMostCredit);
}

bool Compression::work_in_background() {
  collect_trainings();
  // MemoryLimit does not call on a replica, which must not evict but may well compress.
  const bool has_relieved =
      *settings_.enabled && engine_.upkeep().suspended() && !relief_.has_room_for(0) && relief_.step();
  if (!has_relieved) {
    if (!sweep_.has_credit() || (!*settings_.enabled && Codec::totals_of_all().values == 0)) return false;
    sweep_.step(keyspace_, compressor_, Sweep::Moves::kAreFree,
                [this](const Place& place) { return visit_in_background(place); });
  }
  engine_.upkeep().compact_in_step();
  if (++steps_in_turn_ < kStepsPerTurn) return true;
  steps_in_turn_ = 0;
  chore_.wake_at(keyspace_.now() + 1);
  return false;
}

Outcome Compression::visit_in_background(const Place& place) {
  const Entry& entry = place.entry;
  if (!*settings_.enabled)
    return entry.compressed() && relief_.has_room_for(growth_of(entry)) ? compressor_.expand(place)
                                                                        : Outcome{};
  if (entry.compressed()) return compressor_.improve(place);
  const bool is_idle = are_reads_timed() && keyspace_.usage.idle_ms(entry, keyspace_.now()) >= kIdleMs;
  return is_idle ? compressor_.compress(place) : Outcome{};
}

// Under LRM nothing records the time of a read, so even the hottest value seems idle.
bool Compression::are_reads_timed() const {
  return keyspace_.usage.policy().order != EvictionPolicy::Order::kLrm;
}

void Compression::note_plain(int db, uint64_t hash, const Entry& entry) {
  if (!compressor_.is_candidate(entry)) return;
  relief_.note_plain(db, hash, entry);
  if ((!relief_.is_fruitless() || engine_.upkeep().suspended()) && !relief_.has_room_for(0)) on_run_.start();
}

void Compression::note_read(int db, uint64_t hash, Entry& entry) {
  CompressedHeader header = CompressedHeader::of(entry);
  const bool is_soon = !are_reads_timed() || keyspace_.usage.idle_ms(entry, keyspace_.now()) < kLongestGapMs;
  if (!is_soon || header.recent_reads < CompressedHeader::kMostReads) {
    header.recent_reads = is_soon ? header.recent_reads + 1 : 1;
    return header.write_to(entry);
  }
  if (hot_.size() == kMostHotValuesPerCommand) return;
  if (!relief_.has_room_for(growth_of(entry)) && ++hot_reads_ % kHotReadsPerExchange != 0) return;
  hot_.push_back({db, hash});
  on_run_.start();
}

void Compression::after_command(const Call& call) {
  on_run_.stop();
  for (const Key key : hot_) expand_if_room(key);
  hot_.clear();
  // MemoryLimit makes room only before a client's own commands, and only where it may evict.
  if (!*settings_.enabled || (call.origin() == Origin::kClient && !engine_.upkeep().suspended())) return;
  const bool is_replayed = call.session().replays;
  for (int steps = 0; !relief_.has_room_for(0) && relief_.step(); ++steps) {
    // Nothing else holds a replay back, so it goes on until it is near the limit.
    if (steps >= kStepsPerCommand && !(is_replayed && relief_.is_far_over_limit())) break;
  }
}

// A read never causes an eviction: a hot value gets only the room that is free, or that compression can make.
void Compression::expand_if_room(Key key) {
  Entry* entry = keyspace_.find_by_hash(key.db, key.hash);
  if (entry == nullptr || !entry->compressed()) return;
  const size_t growth = growth_of(*entry);
  if (!relief_.has_room_for(growth) && !(*settings_.enabled && relief_.make_room_for(growth))) return;
  // Making room has left it alone, since it touches only plain values.
  compressor_.expand({keyspace_, key.db, key.hash, *entry});
  relief_.note_plain(key.db, key.hash, *keyspace_.find_by_hash(key.db, key.hash));
}

}  // namespace rk::compression
