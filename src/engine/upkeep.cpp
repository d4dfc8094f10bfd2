#include "redkite/engine/upkeep.hpp"

#include <algorithm>

#include "redkite/base/memory/spare_blocks.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

constexpr int64_t kSliceNs = 300'000;
// Keys that fall due close together share one pass over the segments.
constexpr int64_t kMsBetweenSweeps = 5;
constexpr size_t kPagesKeptWhileBusy = 32;
constexpr int kEvictionsPerClockReading = 16;

size_t spare_bytes_kept_while_busy() { return std::max(size_t{4} << 20, memory::used_bytes() / 32); }

}  // namespace

Upkeep::Upkeep(Engine& engine)
    : engine_(engine),
      keyspace_(engine.keyspace),
      evictor_(keyspace_),
      timer_(engine.scheduler, [this] { run_slice(); }) {
  const Config& config = engine.config;
  for (const AnySetting* setting : std::initializer_list<const AnySetting*>{
           &config.maxmemory, &config.maxmemory_policy, &config.lfu_log_factor, &config.lfu_decay_time}) {
    setting->on_change([this] { apply_settings(); });
  }
  config.maxmemory_protected_prefixes.on_change([this] { evictor_.unpin_all(); });
  evictor_.protect([&prefixes = *config.maxmemory_protected_prefixes](const Entry& entry) {
    return std::ranges::any_of(
        prefixes, [&entry](const std::string& prefix) { return entry.key().starts_with(prefix); });
  });
  apply_settings();
}

void Upkeep::apply_settings() {
  const Config& config = engine_.config;
  keyspace_.usage.policy = *config.maxmemory_policy;
  keyspace_.usage.lfu_log_factor = *config.lfu_log_factor;
  keyspace_.usage.lfu_decay_minutes = *config.lfu_decay_time;
  limit_bytes_ = *config.maxmemory;
  ceiling_bytes_ = SIZE_MAX;
}
void Upkeep::apply_expiry_mode() {
  keyspace_.expiry_mode = imposed_mode_.value_or(suspended() ? ExpiryMode::kHide : ExpiryMode::kRemove);
}

std::optional<ExpiryMode> Upkeep::impose(std::optional<ExpiryMode> mode) {
  std::swap(imposed_mode_, mode);
  apply_expiry_mode();
  return mode;
}

void Upkeep::suspend() {
  ++suspensions_;
  apply_expiry_mode();
  suspensions_changed();
}

void Upkeep::resume() {
  --suspensions_;
  apply_expiry_mode();
  ceiling_bytes_ = SIZE_MAX;
  suspensions_changed();
}

size_t Upkeep::counted_bytes() const {
  size_t exempt = engine_.journal.pending_capacity() + Buffer::spare_bytes();
  engine_.hooks.count_exempt_memory(exempt);
  const size_t used = memory::used_bytes();
  return used - std::min(used, exempt);
}

bool Upkeep::make_room() {
  out_of_room_ = !suspended() && evict_until(0) == Room::kNone;
  return !out_of_room_;
}

// With a `stop_ns` of zero it takes one slice, and reads the clock only if there is much to do.
Upkeep::Room Upkeep::evict_until(int64_t stop_ns) {
  Room room = Room::kEnough;
  size_t used = counted_bytes();
  for (int round = 1; used > limit_bytes_; ++round, used = counted_bytes()) {
    const bool collecting = garbage::pending_objects() > 0;
    if (collecting) {
      garbage::collect_some();
    } else if (evictor_.evict_one(*engine_.config.maxmemory_samples) == Evictor::Outcome::kNothingToEvict) {
      return Room::kNone;
    }
    if (collecting || round % kEvictionsPerClockReading == 0) {
      const int64_t now_ns = engine_.clock.steady_ns();
      if (stop_ns == 0) stop_ns = now_ns + kSliceNs;
      if (now_ns >= stop_ns && used <= ceiling_bytes_) {
        room = Room::kComing;
        break;
      }
    }
  }
  ceiling_bytes_ = std::max(limit_bytes_ + limit_bytes_ / 32, used);
  // Evicted keys leave holes that only keys of their size can fill. Compacting in step keeps resident memory
  // near the limit, however fast sizes shift.
  keyspace_.compact_some();
  if (memory::segments.is_sparse()) compact_segments();
  spare_blocks::return_some(spare_bytes_kept_while_busy());
  return room;
}

void Upkeep::tidy() {
  tidying_ = true;
  memory::tend_pages();
  if (backlog_) return;
  planned_for_ = engine_.now();
  timer_.start();
}

void Upkeep::plan() {
  if (backlog_) return;
  const UnixMs deadline = suspended() || !sweeps ? kNever : keyspace_.next_deadline();
  UnixMs wanted = deadline == kNever ? kNever : std::max(deadline + 1, next_sweep_at_);
  if (garbage::pending_objects() > 0) wanted = engine_.now();
  if (wanted >= planned_for_) return;
  planned_for_ = wanted;
  timer_.start(wanted - engine_.now());
}

void Upkeep::run_slice() {
  // Behind busy clients, take up to a third of the time, so that they cannot make work faster than it is
  // done.
  const int64_t start_ns = engine_.clock.steady_ns();
  const int64_t stop_ns = start_ns + std::max(kSliceNs, backlog_ ? (start_ns - slice_ended_ns_) / 2 : 0);
  do {
    backlog_ = step(stop_ns);
    slice_ended_ns_ = engine_.clock.steady_ns();
  } while (backlog_ && slice_ended_ns_ < stop_ns);
  engine_.hooks.stalled("upkeep", slice_ended_ns_ - start_ns);
  planned_for_ = kNever;
  if (backlog_) timer_.start();
}

// Does a little of each kind of work. Returns whether any remains.
bool Upkeep::step(int64_t stop_ns) {
  bool more = garbage::collect_some();
  if (!suspended() && sweeps) {
    const UnixMs now = engine_.now();
    // A sweep keeps its cut-off until it is done, or steady expiry would never let it end.
    if (sweeping_until_ == 0 && (now >= next_sweep_at_ || now + kMsBetweenSweeps < next_sweep_at_))
      sweeping_until_ = now;
    if (sweeping_until_ != 0 && !keyspace_.expire_some(std::min(sweeping_until_, now))) {
      next_sweep_at_ = std::exchange(sweeping_until_, 0) + kMsBetweenSweeps;
    }
    more |= sweeping_until_ != 0;
  }
  if (!suspended() && may_be_over_limit()) more |= evict_until(stop_ns) == Room::kComing;
  // Not while pages are emptying by themselves.
  if (!more) more = keyspace_.compact_some() || (tidying_ && compact_segments());
  const bool finishing = tidying_ && !more;
  more |=
      memory::return_some_pages(std::max(memory::pages_worth_keeping(), finishing ? 0 : kPagesKeptWhileBusy));
  more |= spare_blocks::return_some(finishing ? 0 : spare_bytes_kept_while_busy());
  tidying_ &= more;
  return more;
}

}  // namespace rk
