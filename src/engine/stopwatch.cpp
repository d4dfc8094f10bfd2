#include "redkite/engine/stopwatch.hpp"

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

// The coarse clock ticks at least this often, on any kernel.
constexpr int64_t kCoarseTickMs = 10;
// No series of quick commands takes this long unless its last one was slow.
constexpr int64_t kSlowNs = 500'000;

bool needs_precision(const Engine& engine) {
  const int64_t slowlog_us = *engine.config.slowlog_log_slower_than;
  const int64_t latency_ms = *engine.config.latency_monitor_threshold;
  return engine.precise_timing_requests > 0 || (slowlog_us >= 0 && slowlog_us < kCoarseTickMs * 1000) ||
         (latency_ms > 0 && latency_ms < kCoarseTickMs);
}

}  // namespace

Stopwatch::Stopwatch(Engine& engine)
    : engine_(engine), clock_(engine.clock), precise_(needs_precision(engine)) {}

bool Stopwatch::is_quick(const Call& call) const {
  return (call.command().flags & (kFast | kQuick)) != 0 && !precise_;
}

int64_t Stopwatch::lap_ns() {
  const int64_t start_ns = std::exchange(lap_start_ns_, clock_.steady_ns());
  return lap_start_ns_ - start_ns;
}

void Stopwatch::before(const Call& call) {
  if (!started_) {
    started_ = true;
    lap_ns();
    coarse_tick_ = clock_.coarse_tick();
  } else if (series_size_ == series_.size() || (series_size_ > 0 && !is_quick(call))) {
    charge_series(lap_ns());
  }
}

bool Stopwatch::after(Call& call) {
  const bool quick = is_quick(call);
  if (quick) {
    series_[series_size_++] = &call.command().stats;
    const int64_t tick = clock_.coarse_tick();
    if (tick == coarse_tick_) return false;
    coarse_tick_ = tick;
  }
  const int64_t elapsed_ns = lap_ns();
  if (quick && elapsed_ns < kSlowNs) {
    charge_series(elapsed_ns);
    return true;
  }
  if (quick) --series_size_;
  charge_series(0);
  series_[series_size_++] = &call.command().stats;
  charge_series(elapsed_ns);
  engine_.hooks.timed(call, elapsed_ns);
  precise_ = needs_precision(engine_);  // The command may have been CONFIG SET.
  return elapsed_ns >= kSlowNs;
}

void Stopwatch::pause() {
  if (series_size_ > 0) charge_series(lap_ns());
  started_ = false;
}

void Stopwatch::charge_series(int64_t elapsed_ns) {
  if (series_size_ == 0) return;
  const int64_t each_ns = elapsed_ns / static_cast<int64_t>(series_size_);
  const size_t bucket = CommandStats::bucket_of(each_ns);
  const bool tracking = *engine_.config.latency_tracking;
  // Neighbours are usually the same command, and each update would wait for the last.
  for (size_t at = 0, size = std::exchange(series_size_, 0), count = 0; at < size; at += count) {
    CommandStats* stats = series_[at];
    for (count = 1; at + count < size && series_[at + count] == stats;) ++count;
    stats->total_ns += each_ns * static_cast<int64_t>(count);
    if (!tracking) continue;
    if (stats->histogram == nullptr) stats->histogram = std::make_unique<CommandStats::Histogram>();
    (*stats->histogram)[bucket] += count;
  }
}

}  // namespace rk
