#include "features/persistence/snapshot/snapshots.hpp"

#include <algorithm>

#include "features/persistence/snapshot/backpressure.hpp"
#include "features/persistence/snapshot/saving.hpp"
#include "features/persistence/snapshot/snapshot_job.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr size_t kMostBacklogBytes = size_t{4} << 20;
constexpr int64_t kShortestSliceNs = 500'000;
constexpr int64_t kLongestSliceNs = 2'000'000;
// For a clock that stands still, as in tests.
constexpr int kMostStepsPerSlice = 64;

}  // namespace

Snapshots::Snapshots(Engine& engine)
    : engine_(engine),
      timer_(engine.scheduler, [this] { run_slice(); }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {}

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
  constexpr size_t kMostCompressedInOneGo = size_t{512} * 1024;
  if (current_ != nullptr || (job_ != nullptr && !end_job()) || queue_.empty()) return false;
  current_ = queue_.front().target;
  queue_.pop_front();
  peak_bytes_ = 0;
  const RdbUse use = current_->use();
  rdb::FileWriter::Plan plan = plan_rdb(engine_, use);
  plan.most_compressed_bytes = std::min(plan.most_compressed_bytes, kMostCompressedInOneGo);
  const auto header = use == RdbUse::kReplica ? SnapshotJob::Header::kFinal : SnapshotJob::Header::kRevisable;
  job_ = std::make_unique<SnapshotJob>(engine_.keyspace, engine_.feature<Disk>(), std::move(plan), header);
  backpressure_ = std::make_unique<SnapshotBackpressure>(engine_, *job_);
  timer_.start();
  // Passing on the journal's last bytes may have cost a replica its link.
  if (current_ != nullptr) current_->start();
  return true;
}

void Snapshots::run_slice() {
  start_now();
  if (current_ == nullptr) return;
  peak_bytes_ = std::max(peak_bytes_, held_bytes());
  // Behind busy clients, take up to half of the time.
  const int64_t start_ns = engine_.clock.steady_ns();
  const int64_t stop_ns =
      start_ns + std::clamp(start_ns - slice_ended_ns_, kShortestSliceNs, kLongestSliceNs);
  // Writers that are kept waiting by their own early saves are doing the walk's work, and need the time.
  const bool yields = backpressure_->is_turn_spent() && !backpressure_->is_tight();
  bool advanced = true;
  try {
    job_->poll_spools();
    for (int steps = 0; advanced && steps < kMostStepsPerSlice && engine_.clock.steady_ns() < stop_ns;
         ++steps) {
      advanced = advance();
      if (current_ == nullptr) return;
      if (yields && !job_->has_output()) break;
    }
  } catch (const std::system_error& error) {
    timer_.start();
    return std::exchange(current_, nullptr)->fail(error.what());
  }
  slice_ended_ns_ = engine_.clock.steady_ns();
  backpressure_->resume_writers_if_room();
  timer_.start(advanced ? 0 : 1);
}

// Takes one step. Returns false if the snapshot has to wait for its target or for the disk.
bool Snapshots::advance() {
  const bool tight = backpressure_->is_tight();
  if (job_->spill_records() || (tight && job_->spill_value())) return true;
  if (current_->backlog_bytes() > kMostBacklogBytes) {
    if (!current_->goes_to_disk() && (tight || is_file_overdue())) current_->divert_to_disk();
    if (current_->goes_to_disk() || !backpressure_->is_exceeded()) return false;
  }
  if (!job_->has_output()) return job_->step();
  pass_on_output();
  return true;
}

void Snapshots::pass_on_output() {
  rdb::FileWriter& writer = job_->writer;
  if (writer.ready_bytes() > 0)
    return writer.drain_some([this](std::string_view bytes) { current_->write(bytes); });
  if (const auto header = writer.revised_header()) current_->revise_header(*header);
  (current_->use() == RdbUse::kAofBase ? last_aof_peak_bytes_ : last_rdb_peak_bytes_) = peak_bytes_;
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

// Returns whether the job is gone. A cancelled one may need more slices.
bool Snapshots::end_job() {
  backpressure_.reset();
  if (job_->wind_down()) {
    job_.reset();
  } else {
    timer_.start();
  }
  return job_ == nullptr;
}

// What Redis would have spent on pages that were copied after its fork.
size_t Snapshots::held_bytes() const {
  return job_ ? memory::transient_bytes(memory::Transient::kOldValues) + job_->encoded_bytes() : 0;
}

void Snapshots::describe(Info& info) const {
  const double done = current_ ? static_cast<double>(job_->saved_keys()) /
                                     std::max(static_cast<double>(job_->total_keys()), 1.0)
                               : 0;
  info.add(Info::kPersistence, "current_cow_size", held_bytes());
  info.add(Info::kPersistence, "current_cow_peak", job_ ? std::max(peak_bytes_, held_bytes()) : 0);
  info.add(Info::kPersistence, "current_cow_size_age", 0);
  info.add(Info::kPersistence, "rdb_last_cow_size", last_rdb_peak_bytes_);
  info.add(Info::kPersistence, "aof_last_cow_size", last_aof_peak_bytes_);
  info.add(Info::kPersistence, "current_fork_perc", 100 * done);
  info.add(Info::kPersistence, "current_save_keys_processed", current_ ? job_->saved_keys() : 0);
  info.add(Info::kPersistence, "current_save_keys_total", current_ ? job_->total_keys() : 0);
}

}  // namespace rk
