// Takes snapshots to a file, which a helper thread writes, syncs and renames. It also keeps their record.
#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "features/persistence/disk.hpp"
#include "features/persistence/snapshot/snapshots.hpp"
#include "redkite/base/memory/transient.hpp"
#include "redkite/base/worker.hpp"

namespace rk {

class BackgroundSave final : private SnapshotTarget {
 public:
  // `begin` and `commit` may throw, which fails the save.
  struct Steps {
    std::function<Path()> begin;   // At the snapshot's moment; gives the destination.
    std::function<void()> commit;  // Once the file is in place.
    std::function<void(std::string_view reason)> fail;
  };

  BackgroundSave(Engine& engine, RdbUse use, Steps steps);
  ~BackgroundSave() { cancel(); }

  void request();
  // When it returns, the helper thread has let go of the files. None of the steps follows.
  void cancel();

  bool active() const { return active_; }
  bool running() const { return job_ != nullptr; }
  int64_t running_seconds() const { return running() ? (engine_.now() - started_at) / 1000 : -1; }

  UnixMs started_at = 0;
  int64_t last_seconds = -1;
  uint64_t count = 0;
  uint64_t failures_in_a_row = 0;

 private:
  struct Job {
    Job(const Disk& disk, Path destination) : file(disk, std::move(destination)) {}

    Replacement file;
    std::atomic<size_t> backlog_bytes = 0;
    memory::TransientBytes backlog{memory::Transient::kBuffers};  // The same, as the loop last saw it.
    std::atomic<bool> cancelled = false;
    std::atomic<bool> over = false;
    std::string failure;  // The loop's to read once `over` is set.
  };

  RdbUse use() const override { return use_; }
  void start() override;
  void write(std::string_view bytes) override;
  size_t backlog_bytes() const override { return job_->backlog_bytes; }
  void revise_header(std::string_view header) override;
  void finish() override;
  void fail(std::string_view reason) override { end(std::string(reason)); }

  void post(std::function<void(Job&)> work);
  void poll();
  void end(std::string failure);

  Engine& engine_;
  Snapshots& snapshots_;
  RdbUse use_;
  Steps steps_;
  bool active_ = false;
  std::unique_ptr<Job> job_;
  Timer poller_;
  Worker worker_;
};

}  // namespace rk
