// Appends the journal to the AOF's newest file, and syncs it as `appendfsync` says.
//
// No reply leaves before write(2) has taken its bytes. Those that fail are kept and tried again, while their
// replies wait and new writes are refused. Room is reserved ahead, so a full disk is usually noticed before
// any byte fails. A slow disk holds up the loop in write(2), so no bytes pile up for it.
#pragma once

#include <atomic>
#include <memory>

#include "features/persistence/disk.hpp"
#include "features/persistence/durability.hpp"
#include "redkite/base/worker.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

// MISCONF for a command that needs the disk.
Status refuse_for_aof(const Call& call, std::error_code error);

class AofLog {
 public:
  explicit AofLog(Engine& engine);
  ~AofLog();

  // The journal has just been cut, and any earlier file synced.
  void switch_to(std::unique_ptr<File> file);
  // Writes and syncs all that is outstanding, or throws.
  void flush_and_sync();
  // Gives up on what is outstanding, and lets the replies go.
  void close();
  // Says that the manifest lists this file, behind a base that holds all before it.
  void mark_in_manifest();
  // Syncs in the background now, without waiting for the second to pass.
  void sync_soon();

  bool is_open() const { return file_ != nullptr; }
  uint64_t size() const { return size_; }
  size_t unwritten_bytes() const { return unwritten_.size(); }
  bool is_syncing() const { return syncing_offset_.has_value(); }
  // Background syncs that took over two seconds, so that a crash could have lost more than `everysec` says.
  uint64_t slow_sync_count() const { return slow_sync_count_; }
  bool is_failing() const { return write_error_ || sync_error_; }
  // After a failed sync nobody knows what the file holds, so only a rewrite helps.
  bool needs_rewrite() const { return static_cast<bool>(sync_error_); }

 private:
  void append(std::string_view bytes);
  void write(std::string_view bytes);
  size_t write_some(std::string_view bytes);
  std::error_code reserve_room();
  void sync();
  void start_background_sync();
  void collect_background_sync();
  void note_sync(int64_t offset, std::error_code error);
  bool may_sync() const;
  void tick();
  void publish_state();
  void release_file();

  Engine& engine_;
  Durability& durability_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
  uint64_t reserved_size_ = 0;
  Buffer unwritten_;
  UnixMs stamped_second_ = 0;
  bool in_manifest_ = false;
  bool sync_wanted_ = false;
  std::error_code write_error_;
  std::error_code sync_error_;

  // Journal offsets.
  int64_t received_offset_ = 0;
  int64_t written_offset_ = 0;
  int64_t synced_offset_ = 0;
  std::optional<int64_t> syncing_offset_;

  int64_t sync_started_ns_ = 0;
  uint64_t slow_sync_count_ = 0;
  std::atomic<int> background_outcome_ = 0;  // An errno, or negative while the helper thread is at it.
  Worker worker_;
  Timer poller_;
  Subscription<&Journal::flushed> on_journal_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Guards::failed_aof> on_admit_;
};

}  // namespace rk
