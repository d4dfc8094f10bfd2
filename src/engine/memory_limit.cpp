#include "redkite/engine/memory_limit.hpp"

#include <algorithm>

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

// Most commands need fewer, and so read the clock only once.
constexpr int kEvictionsPerClockReading = 8;
constexpr int64_t kNsPerChoreStep = 100'000;

bool adds_data(const Call& call) {
  // Even a read takes memory while it is queued.
  const bool queued = call.session().transaction.open && (call.command().flags & kRunsInMulti) == 0;
  return queued || (call.flags() & kGrows) != 0;
}

// Such a script is let in when memory is full, and gets OOM from its first write instead.
bool is_undeclared_script(const Call& call) {
  return call.command().is_in(Group::kScripting) && (call.flags() & kMayReplicate) != 0;
}

}  // namespace

Reclaimer::Reclaimer(MemoryLimit& limit, std::function<bool()> step) : limit_(limit), step_(std::move(step)) {
  limit_.reclaimers_.push_back(this);
}

Reclaimer::~Reclaimer() { std::erase(limit_.reclaimers_, this); }

MemoryLimit::MemoryLimit(Engine& engine, Chores& chores)
    : engine_(engine),
      evictor_(engine.keyspace),
      chore_(chores, Chore::Priority::kUrgent, [this] { return catch_up(); }),
      on_postpone_(engine.guards.postpone, std::bind_front(&MemoryLimit::hold_back, this),
                   Initially::kStopped) {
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

void MemoryLimit::apply_settings() {
  const Config& config = engine_.config;
  engine_.keyspace.usage.configure({.policy = *config.maxmemory_policy,
                                    .lfu_log_factor = *config.lfu_log_factor,
                                    .lfu_decay_minutes = *config.lfu_decay_time});
  limit_bytes_ = *config.maxmemory;
  spares_loaded_keys_ = false;
  enter(State::kWithin);  // So that a lower limit starts with a ceiling of its own.
}

void MemoryLimit::stop_enforcing() {
  enforced_ = false;
  enter(State::kWithin);
}

Status MemoryLimit::admit(const Call& call) {
  if (!enforced_) return kOk;
  const bool adds = adds_data(call);
  const bool may_add = adds || is_undeclared_script(call);
  if (state_ == State::kBehind && !may_add) return kOk;
  if (may_add) spares_loaded_keys_ = false;
  reclaim_for(ns_left_in_turn_);
  return state_ == State::kFull && adds ? Status(err::kOutOfMemory) : kOk;
}

bool MemoryLimit::could_hold(size_t bytes) {
  if (!enforced_) return true;
  if (bytes > limit_bytes_) return false;
  if (engine_.config.maxmemory_policy->order != EvictionPolicy::Order::kNone) return true;
  while (memory::data_bytes() + bytes > limit_bytes_) {
    const int64_t start_ns = engine_.clock.steady_ns();
    if (!reclaim_without_evicting()) return false;
    ns_left_in_turn_ -= engine_.clock.steady_ns() - start_ns;
    if (ns_left_in_turn_ <= 0) break;
  }
  return true;
}

void MemoryLimit::hold_back(const Call& call, bool& postponed) {
  if (!(adds_data(call) || is_undeclared_script(call)) || memory::data_bytes() <= ceiling_bytes_) return;
  holds_writers_ = true;
  postponed = true;
}

bool MemoryLimit::catch_up() {
  if (!enforced_ || !may_be_exceeded()) {
    enter(State::kWithin);
    return false;
  }
  int64_t ns_left = kNsPerChoreStep;
  reclaim_for(ns_left);
  if (memory::data_bytes() <= ceiling_bytes_) release_writers();
  return state_ == State::kBehind;
}

// Takes the time that it spends off `ns_left`, except that of a last few quick steps.
void MemoryLimit::reclaim_for(int64_t& ns_left) {
  const size_t bytes_before = memory::data_bytes();
  if (bytes_before <= limit_bytes_) return enter(State::kWithin);
  size_t bytes = bytes_before;
  int64_t last_reading_ns = engine_.clock.steady_ns();
  for (int steps = 0; bytes > limit_bytes_ && ns_left > 0; ++steps) {
    const Step step = reclaim_once();
    if (step == Step::kNothingLeft) return enter(State::kFull);
    // Evicted keys leave holes that only keys of their size can fill. Compacting in step keeps resident
    // memory near the limit, however fast sizes shift.
    const bool compacted = steps % kEvictionsPerClockReading == 0 && engine_.upkeep().compact_in_step();
    bytes = memory::data_bytes();
    if (step == Step::kQuick && !compacted && (steps + 1) % kEvictionsPerClockReading != 0) continue;
    const int64_t now_ns = engine_.clock.steady_ns();
    ns_left -= now_ns - last_reading_ns;
    last_reading_ns = now_ns;
  }
  if (bytes <= limit_bytes_) return enter(State::kWithin);

  if (state_ == State::kWithin) ceiling_bytes_ = bytes_before + slack_bytes();
  if (state_ == State::kFull) ceiling_bytes_ = 0;
  ceiling_bytes_ -= std::min(ceiling_bytes_, (bytes_before - std::min(bytes, bytes_before)) / 2);
  ceiling_bytes_ = std::clamp(ceiling_bytes_, limit_bytes_ + slack_bytes(), bytes + slack_bytes());
  enter(State::kBehind);
}

// Takes one step, and returns whether there was one to take.
bool MemoryLimit::reclaim_without_evicting() {
  if (garbage::pending_objects() > 0) {
    garbage::collect_some();
    return true;
  }
  return std::ranges::any_of(reclaimers_, [](const Reclaimer* reclaimer) { return reclaimer->step_(); });
}

MemoryLimit::Step MemoryLimit::reclaim_once() {
  if (reclaim_without_evicting()) return Step::kSlow;
  if (spares_loaded_keys_ && memory::data_bytes() <= limit_bytes_ + 2 * slack_bytes())
    return Step::kNothingLeft;
  const Evictor::Outcome outcome = evictor_.evict_one(*engine_.config.maxmemory_samples);
  return outcome == Evictor::Outcome::kNothingToEvict ? Step::kNothingLeft : Step::kQuick;
}

void MemoryLimit::enter(State state) {
  state_ = state;
  on_postpone_.listen(state == State::kBehind);
  if (state == State::kBehind) {
    chore_.wake();
  } else {
    release_writers();
  }
}

void MemoryLimit::release_writers() {
  if (!holds_writers_) return;
  holds_writers_ = false;
  engine_.dispatcher.resume_postponed();
}

}  // namespace rk
