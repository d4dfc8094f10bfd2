#include "redkite/engine/upkeep.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/spare_blocks.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

// Keys that fall due close together share one wake-up, which costs far more than removing a key.
constexpr int64_t kMsBetweenSweeps = 10;

// Gives a little free memory back to the kernel, and returns whether more should go.
bool return_memory_beyond(size_t pages, size_t spare_bytes) {
  const bool more_pages = memory::return_some_pages(std::max(memory::pages_worth_keeping(), pages));
  const bool more_blocks = spare_blocks::return_some(spare_bytes);
  return more_pages || more_blocks;
}

// While memory is being freed, some is kept for the writes that are likely to come.
bool return_excess_memory() {
  const size_t used_mb = memory::used_bytes() >> 20;
  const size_t pages_kept = std::clamp<size_t>(used_mb / 8, 8, 32);  // About a sixty-fourth.
  return return_memory_beyond(pages_kept, std::max(size_t{4} << 20, memory::used_bytes() / 32));
}

bool collect_some_garbage() {
  const bool more_garbage = garbage::collect_some();
  return return_excess_memory() || more_garbage;
}

}  // namespace

Upkeep::Upkeep(Engine& engine)
    : engine_(engine),
      keyspace_(engine.keyspace),
      compactor_(keyspace_),
      chores_(engine),
      collect_garbage_(chores_, Chore::Priority::kUrgent, collect_some_garbage),
      expire_(chores_, Chore::Priority::kUrgent, [this] { return expire_some(); }),
      memory_limit_(engine, chores_),
      compact_(chores_, Chore::Priority::kBackground,
               [this] { return compactor_.step() || compact_segments(); }),
      tighten_(chores_, Chore::Priority::kBackground,
               [this] {
                 keyspace_.tighten_some();
                 return false;  // Once a tick.
               }),
      return_memory_(chores_, Chore::Priority::kBackground, [] { return return_memory_beyond(0, 0); }) {
  engine.config.replica_ignore_maxmemory.on_change([this] { apply_memory_limit(); });
}

void Upkeep::apply_expiry_mode() {
  keyspace_.expiry_mode = imposed_mode_.value_or(suspended() ? ExpiryMode::kHide : ExpiryMode::kRemove);
}

std::optional<ExpiryMode> Upkeep::impose(std::optional<ExpiryMode> mode) {
  std::swap(imposed_mode_, mode);
  apply_expiry_mode();
  return mode;
}

void Upkeep::apply_memory_limit() {
  const int harmless_suspensions = is_replica_ && !*engine_.config.replica_ignore_maxmemory ? 1 : 0;
  if (suspensions_ > harmless_suspensions) {
    memory_limit_.stop_enforcing();
  } else {
    memory_limit_.start_enforcing();
  }
}

void Upkeep::suspend() {
  ++suspensions_;
  apply_memory_limit();
  apply_expiry_mode();
  suspensions_changed();
}

void Upkeep::resume() {
  RK_CHECK(suspended());
  --suspensions_;
  apply_expiry_mode();
  apply_memory_limit();
  suspensions_changed();
}

void Upkeep::suspend_as_replica() {
  is_replica_ = true;
  suspend();
}

void Upkeep::resume_as_primary() {
  is_replica_ = false;
  resume();
}

void Upkeep::plan() {
  if (is_replica_) memory_limit_.make_room();  // A primary's commands do not ask for it.
  if (sweep_is_unfinished_) ++engine_.stats.sweeps_cut_short;
  sweep_is_unfinished_ = false;
  memory_limit_.end_turn();
  if (garbage::pending_objects() > 0) collect_garbage_.wake();
  const UnixMs deadline = keyspace_.next_deadline();
  if (deadline != kNever && expires_keys()) expire_.wake_at(std::max(deadline + 1, next_sweep_at_));
}

void Upkeep::tidy() {
  memory::tend_pages();
  chores_.wake_all();
}

bool Upkeep::compact_in_step() {
  const bool compacted = compactor_.step();
  return return_excess_memory() || compacted;
}

bool Upkeep::sweep_and_count(UnixMs now) {
  const Keyspace::Stats before = keyspace_.stats;
  const int64_t start_ns = engine_.clock.steady_ns();
  if (!keyspace_.expire_some(now)) return false;
  Stats& stats = engine_.stats;
  stats.sweep_ns += engine_.clock.steady_ns() - start_ns;
  stats.swept_keys += keyspace_.stats.expired_keys - before.expired_keys;
  stats.swept_fields += keyspace_.stats.expired_fields - before.expired_fields;
  return true;
}

bool Upkeep::expire_some() {
  const UnixMs now = engine_.now();
  const bool any_due = expires_keys() && sweep_and_count(now);
  sweep_is_unfinished_ = any_due;
  // The minimum is for a clock that has been set back.
  next_sweep_at_ = any_due ? now + kMsBetweenSweeps : std::min(next_sweep_at_, now + kMsBetweenSweeps);
  return any_due;
}

}  // namespace rk
