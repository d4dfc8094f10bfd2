// Takes snapshots to a file, which a helper thread writes, syncs and renames. It also keeps their record.
#pragma once

#include <functional>
#include <optional>

#include "features/persistence/background_file.hpp"
#include "features/persistence/snapshot/snapshots.hpp"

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
  bool running() const { return file_.has_value(); }
  int64_t running_seconds() const { return running() ? ms_since_start() / 1000 : -1; }
  // Of the last one.
  int64_t ms_since_start() const { return (engine_.clock.steady_ns() - started_ns_) / 1'000'000; }

  int64_t last_seconds = -1;
  uint64_t count = 0;
  uint64_t failures_in_a_row = 0;

 private:
  RdbUse use() const override { return use_; }
  void start() override;
  void write(std::string_view bytes) override { file_->write(bytes); }
  size_t backlog_bytes() const override { return file_->backlog_bytes(); }
  void revise_header(std::string_view header) override { file_->overwrite_start(header); }
  void finish() override;
  void fail(std::string_view reason) override { end(std::string(reason)); }

  void poll();
  void end(std::string failure);

  Engine& engine_;
  Snapshots& snapshots_;
  RdbUse use_;
  Steps steps_;
  bool active_ = false;
  bool finishing_ = false;
  int64_t started_ns_ = 0;
  std::optional<BackgroundFile> file_;
  Timer poller_;
};

}  // namespace rk
