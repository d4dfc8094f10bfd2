#include "redkite/engine/chores.hpp"

#include <algorithm>

#include "redkite/engine/engine.hpp"

namespace rk {

Chore::Chore(Chores& chores, Priority priority, std::function<bool()> step)
    : chores_(chores), priority_(priority), step_(std::move(step)) {
  chores_.chores_.push_back(this);
}

Chore::~Chore() { std::erase(chores_.chores_, this); }

void Chore::bring_forward(UnixMs time) {
  due_at_ = time;
  chores_.plan_for(time);
}

Chores::Chores(Engine& engine) : engine_(engine), timer_(engine.scheduler, [this] { run_slice(); }) {}

void Chores::wake_all() {
  for (Chore* chore : chores_) chore->wake();
}

void Chores::plan_for(UnixMs time) {
  if (time >= planned_for_) return;
  planned_for_ = time;
  timer_.start(time - engine_.now());
}

void Chores::run_slice() {
  planned_for_ = Chore::kAtOnce;
  // Half of what clients have just had, so that they cannot make work much faster than it is done. Time in
  // which another process had the processor has made no work.
  const int64_t clients_ns =
      unfinished_since_ns_ == INT64_MAX ? 0 : engine_.clock.thread_cpu_ns() - unfinished_since_ns_;
  const int64_t start_ns = engine_.clock.steady_ns();
  const int64_t stop_ns = start_ns + std::clamp(clients_ns / 2, kSliceNs, kLongestSliceNs);
  int64_t now_ns = start_ns;
  while (now_ns < stop_ns && (run_round(Chore::Priority::kUrgent) || run_round(Chore::Priority::kBackground)))
    now_ns = engine_.clock.steady_ns();
  engine_.hooks.stalled("upkeep", now_ns - start_ns);

  UnixMs next = kNever;
  for (const Chore* chore : chores_) next = std::min(next, chore->due_at_);
  unfinished_since_ns_ = next <= engine_.now() ? engine_.clock.thread_cpu_ns() : INT64_MAX;
  planned_for_ = kNever;
  plan_for(next);
}

// Returns whether any chore was due.
bool Chores::run_round(Chore::Priority priority) {
  bool any = false;
  for (Chore* chore : chores_) {
    if (chore->priority_ != priority || chore->due_at_ > engine_.now()) continue;
    any = true;
    chore->due_at_ = kNever;
    if (chore->step_()) chore->wake();
  }
  return any;
}

}  // namespace rk
