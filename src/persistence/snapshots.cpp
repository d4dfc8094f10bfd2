#include "redkite/persistence/snapshots.hpp"

#include <algorithm>

#include "persistence/saving.hpp"
#include "redkite/base/memory.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/keyspace/snapshot_walk.hpp"

namespace rk {
namespace {

constexpr size_t kStepBytes = size_t{128} * 1024;
constexpr size_t kMostBacklogBytes = size_t{4} << 20;
constexpr int64_t kShortestSliceNs = 500'000;
constexpr int64_t kLongestSliceNs = 2'000'000;

// For old values that wait to be written.
size_t memory_budget() { return std::max(size_t{16} << 20, memory::used_bytes() / 16); }

}  // namespace

class Snapshots::Run {
 public:
  Run(Keyspace& keyspace, rdb::FileWriter::Plan plan) : writer(std::move(plan)) {
    for (int db = 0; db < keyspace.database_count(); ++db) total_keys += keyspace.table(db).size();
    walk_.emplace(keyspace, [this, &keyspace](int db, const Entry& entry) {
      ++saved_keys;
      writer.add_in_slices(db, entry, use_of(keyspace, entry));
    });
  }

  void step() {
    if (writer.has_unwritten_values()) return writer.write_some();
    if (walk_) return walk_some();
    writer.finish();
    finished = true;
  }

  rdb::FileWriter writer;
  bool finished = false;
  size_t total_keys = 0;
  size_t saved_keys = 0;

 private:
  // Values may be of any size, so the last step's bytes decide how many keys the next one takes.
  void walk_some() {
    constexpr size_t kMostKeys = 2048;
    const size_t bytes_before = writer.ready_bytes();
    if (!walk_->step(step_keys_)) walk_.reset();
    const size_t fitting = step_keys_ * kStepBytes / (writer.ready_bytes() - bytes_before + 1);
    step_keys_ = std::clamp<size_t>(fitting, 1, std::min(2 * step_keys_, kMostKeys));
  }

  std::optional<SnapshotWalk> walk_;
  size_t step_keys_ = 8;
};

Snapshots::Snapshots(Engine& engine)
    : engine_(engine),
      timer_(engine.scheduler, [this] { run_slice(); }),
      on_admit_(
          engine.hooks.admit,
          [](Call& call) { return (call.flags() & (kWrite | kMayReplicate)) != 0 ? Status(kPostpone) : kOk; },
          false),
      on_count_memory_(
          engine.hooks.count_exempt_memory, [this](size_t& bytes) { bytes += run_->writer.held_bytes(); },
          false),
      on_info_(engine.hooks.info, [this](Info& info) {
        info.add(Info::kPersistence, "current_cow_size", run_ ? run_->writer.held_bytes() : 0);
        info.add(Info::kPersistence, "current_save_keys_processed", run_ ? run_->saved_keys : 0);
        info.add(Info::kPersistence, "current_save_keys_total", run_ ? run_->total_keys : 0);
      }) {}

Snapshots::~Snapshots() = default;

void Snapshots::request(SnapshotTarget& target) {
  queue_.push_back(&target);
  if (!timer_.running()) timer_.start();
}

void Snapshots::cancel(SnapshotTarget& target) {
  if (!queue_.empty() && queue_.front() == &target) survey_ = {};
  std::erase(queue_, &target);
  if (current_ != &target) return;
  current_ = nullptr;
  timer_.start();
}

void Snapshots::start_now() {
  if (current_ != nullptr) return;
  end(false);
  if (queue_.empty() || (queue_.front()->use() == RdbUse::kReplica && survey_some())) return;
  current_ = queue_.front();
  queue_.pop_front();

  constexpr size_t kMostCompressedInOneGo = size_t{512} * 1024;
  rdb::FileWriter::Plan plan = plan_rdb(engine_, current_->use());
  plan.least_version = std::exchange(survey_, {}).version;
  plan.most_compressed_bytes = std::min(plan.most_compressed_bytes, kMostCompressedInOneGo);
  run_ = std::make_unique<Run>(engine_.keyspace, std::move(plan));
  on_count_memory_.listen(true);
  timer_.start();
  // Passing on the journal's last bytes may have cost a replica its link.
  if (current_ != nullptr) current_->start();
}

// Returns whether more remains.
bool Snapshots::survey_some() {
  constexpr size_t kKeysPerSlice = 32768;
  const IdempotencyLimits defaults = stream_defaults(engine_.config);
  for (; survey_.db < engine_.keyspace.database_count(); ++survey_.db) {
    survey_.cursor =
        engine_.keyspace.table(survey_.db).scan(survey_.cursor, kKeysPerSlice, [&](const Entry& entry) {
          if (entry.boxed())
            survey_.version = std::max(survey_.version, rdb::version_needed_by(entry, defaults));
        });
    if (survey_.cursor != 0) return true;
  }
  return false;
}

void Snapshots::run_slice() {
  start_now();
  if (current_ == nullptr) {
    if (!queue_.empty()) timer_.start();
    return;
  }
  // Behind busy clients, take up to half of the time.
  const int64_t start_ns = engine_.clock.steady_ns();
  const int64_t stop_ns =
      start_ns + std::clamp(start_ns - slice_ended_ns_, kShortestSliceNs, kLongestSliceNs);
  const bool is_file = current_->use() != RdbUse::kReplica;
  const auto is_over_budget = [this] { return run_->writer.held_bytes() > memory_budget(); };
  const auto must_wait = [&] {
    return current_->backlog_bytes() > kMostBacklogBytes && (is_file || !is_over_budget());
  };
  // The bound on steps is for a clock that stands still, as in tests.
  constexpr int kMostSteps = 64;
  for (int steps = 0; steps < kMostSteps && !must_wait() && engine_.clock.steady_ns() < stop_ns; ++steps) {
    run_->finished || run_->writer.ready_bytes() >= kStepBytes ? pass_on_output() : run_->step();
    if (current_ == nullptr) return;
  }
  slice_ended_ns_ = engine_.clock.steady_ns();
  delay_writers(is_over_budget());
  timer_.start(must_wait() ? 1 : 0);
}

void Snapshots::pass_on_output() {
  rdb::FileWriter& writer = run_->writer;
  const std::optional<std::string> header = writer.revised_header();
  // A key has needed a later version since the survey. The replica will ask again.
  if (header && current_->use() == RdbUse::kReplica) return end(false);
  if (writer.ready_bytes() > 0)
    return writer.drain_some([this](std::string_view bytes) { current_->write(bytes); });
  if (header) current_->revise_header(*header);
  end(true);
}

void Snapshots::end(bool complete) {
  on_count_memory_.listen(false);
  run_.reset();
  delay_writers(false);
  if (!queue_.empty()) timer_.start();
  if (SnapshotTarget* target = std::exchange(current_, nullptr)) target->finish(complete);
}

void Snapshots::delay_writers(bool delay) {
  on_admit_.listen(delay);
  if (std::exchange(delaying_writers_, delay) && !delay) engine_.dispatcher.resume_postponed();
}

}  // namespace rk
