#include "features/persistence/snapshot/snapshots.hpp"

#include <algorithm>

#include "features/persistence/snapshot/saving.hpp"
#include "features/persistence/snapshot/snapshot_job.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr size_t kMostBacklogBytes = size_t{4} << 20;
constexpr int64_t kShortestSliceNs = 500'000;
constexpr int64_t kLongestSliceNs = 2'000'000;

// For old values that wait to be written.
size_t memory_budget() { return std::max(size_t{16} << 20, memory::used_bytes() / 16); }

}  // namespace

Snapshots::Snapshots(Engine& engine)
    : engine_(engine),
      timer_(engine.scheduler, [this] { run_slice(); }),
      on_admit_(
          engine.guards.postpone,
          [](const Call& call, bool& postponed) {
            postponed |= (call.flags() & (kWrite | kMayReplicate)) != 0;
          },
          Initially::kStopped),
      on_info_(engine.hooks.info, [this](Info& info) {
        info.add(Info::kPersistence, "current_cow_size", job_ ? job_->writer.held_bytes() : 0);
        info.add(Info::kPersistence, "current_save_keys_processed", job_ ? job_->saved_keys() : 0);
        info.add(Info::kPersistence, "current_save_keys_total", job_ ? job_->total_keys() : 0);
      }) {}

Snapshots::~Snapshots() = default;

void Snapshots::request(SnapshotTarget& target) {
  queue_.push_back({&target, engine_.clock.steady_ns()});
  if (!timer_.running()) timer_.start();
}

void Snapshots::cancel(SnapshotTarget& target) {
  std::erase_if(queue_, [&target](const Request& request) { return request.target == &target; });
  if (current_ != &target) return;
  current_ = nullptr;
  timer_.start();
}

bool Snapshots::start_now() {
  constexpr size_t kMarksClearedPerSlice = 16384;
  constexpr size_t kMostCompressedInOneGo = size_t{512} * 1024;
  if (current_ != nullptr) return false;
  if (job_) end_job();
  if (abandoned_walk_ && abandoned_walk_->step(kMarksClearedPerSlice)) return timer_.start(), false;
  abandoned_walk_.reset();
  if (queue_.empty()) return false;

  current_ = queue_.front().target;
  queue_.pop_front();
  const RdbUse use = current_->use();
  rdb::FileWriter::Plan plan = plan_rdb(engine_, use);
  plan.most_compressed_bytes = std::min(plan.most_compressed_bytes, kMostCompressedInOneGo);
  job_ = std::make_unique<SnapshotJob>(engine_.keyspace, std::move(plan), use == RdbUse::kReplica);
  timer_.start();
  // Passing on the journal's last bytes may have cost a replica its link.
  if (current_ != nullptr) current_->start();
  return true;
}

void Snapshots::run_slice() {
  start_now();
  if (current_ == nullptr) return;
  // Behind busy clients, take up to half of the time.
  const int64_t start_ns = engine_.clock.steady_ns();
  const int64_t stop_ns =
      start_ns + std::clamp(start_ns - slice_ended_ns_, kShortestSliceNs, kLongestSliceNs);
  const bool is_file = current_->use() != RdbUse::kReplica;
  const auto is_over_budget = [this] { return job_->writer.held_bytes() > memory_budget(); };
  const auto must_wait = [&] {
    return current_->backlog_bytes() > kMostBacklogBytes && (is_file || !is_over_budget());
  };
  // The bound on steps is for a clock that stands still, as in tests.
  constexpr int kMostSteps = 64;
  for (int steps = 0; steps < kMostSteps && !must_wait() && engine_.clock.steady_ns() < stop_ns; ++steps) {
    job_->has_output() ? pass_on_output() : job_->step();
    if (current_ == nullptr) return;
  }
  slice_ended_ns_ = engine_.clock.steady_ns();
  delay_writers(is_over_budget());
  if (must_wait() && is_file_overdue()) current_->make_way();
  timer_.start(must_wait() ? 1 : 0);
}

void Snapshots::pass_on_output() {
  rdb::FileWriter& writer = job_->writer;
  if (writer.ready_bytes() > 0)
    return writer.drain_some([this](std::string_view bytes) { current_->write(bytes); });
  if (const auto header = writer.revised_header()) current_->revise_header(*header);
  end_job();
  if (!queue_.empty()) timer_.start();
  std::exchange(current_, nullptr)->finish();
}

bool Snapshots::is_file_overdue() const {
  constexpr int64_t kPatienceNs = 5'000'000'000;
  return std::ranges::any_of(queue_, [now_ns = engine_.clock.steady_ns()](const Request& request) {
    return request.target->use() != RdbUse::kReplica && now_ns - request.made_at_ns >= kPatienceNs;
  });
}

void Snapshots::end_job() {
  abandoned_walk_ = std::exchange(job_, nullptr)->abandon();
  delay_writers(false);
}

void Snapshots::delay_writers(bool delay) {
  on_admit_.listen(delay);
  if (std::exchange(delaying_writers_, delay) && !delay) engine_.dispatcher.resume_postponed();
}

}  // namespace rk
