// The append-only file: a folder with a base snapshot, the increments since, and a manifest that lists them.
//
// A rewrite starts a new increment at the moment of its snapshot, and lists it at once. Once the new base is
// safe, one rename of the manifest drops the older files. So the listed files are whole at every moment.
//
// Unless the state is kOn, the files on disk are idle: they show some earlier moment, or another server's
// data. docs/architecture/aof.md has the states, and what keeps idle files from being lost or from winning.
#pragma once

#include "features/persistence/aof/aof_log.hpp"
#include "features/persistence/load/start_choice.hpp"
#include "features/persistence/own_files.hpp"
#include "features/persistence/snapshot/background_save.hpp"

namespace rk {

class Aof {
 public:
  explicit Aof(Engine& engine);

  // These four are for the start and the end, and throw std::runtime_error.
  // In the order of loading; none if there is no AOF.
  std::vector<Path> find_files();
  // Follows `appendonly` from now on, given what the start has loaded.
  void take_over(const StartChoice& loaded);
  // Makes the files hold all writes so far.
  void flush_and_sync();
  // The same, short of writing a new base.
  void sync_log() { log_.flush_and_sync(); }

  void rewrite() { rewrite_.request(); }
  void cancel_rewrite();
  bool is_rewriting() const { return rewrite_.active(); }
  void sync_soon() { log_.sync_soon(); }
  // The data is being replaced, so the files no longer lead up to it. A rewrite follows once it has loaded.
  void start_afresh();
  // Likewise, and the snapshot file has the new data already, so files of ours must not win a start.
  void retire_files(std::string dump_fingerprint);

  // The snapshot file's side of the records that decide a start. The first gives the value of kHoldsAofField.
  std::string note_dump_begun();
  void note_dump_saved(std::string fingerprint);
  // Whether a start would load idle files, now or after the rewrite under way. Only a snapshot can then make
  // a flush last.
  bool is_idle_and_newest() const;
  // Keeps a server that saves nothing from coming back to idle files, once its data has moved on.
  void mark_if_outdated();

 private:
  enum class State { kUnstarted, kOff, kAwaitingBase, kOn };

  bool is_wanted() const { return state_ == State::kOn || state_ == State::kAwaitingBase; }
  // A server that is stopped holds no claim, so a replica may have been started among its files.
  bool may_be_anothers() const { return !is_wanted() && !has_written_; }
  void resume();
  void add_increment();
  void follow_setting();
  void go_idle(State state);
  void update_manifest();

  Path begin_rewrite();
  void commit_rewrite();
  void note_failure(std::string_view reason);
  void measure();
  bool is_rewrite_due() const;
  void tick();
  void describe(Info& info) const;

  Engine& engine_;
  const Disk& disk_;
  OwnFiles& own_files_;
  AofFolder folder_;
  State state_ = State::kUnstarted;
  std::optional<Manifest::Part> increment_;  // The one being written, listed or not.
  uint64_t base_bytes_ = 0;                  // All the files, after the last rewrite or the start.
  uint64_t earlier_bytes_ = 0;               // Those before `increment_`.
  bool has_written_ = false;                 // Since the start.
  bool syncing_before_rewrite_ = false;
  bool manifest_is_behind_ = false;  // Writing its notes has failed.
  std::error_code start_error_;      // There was no room for an AOF. Writes are refused until there is one.

  std::string included_files_;  // The fingerprint of idle files whose data we have had, and may replace.
  std::optional<uint64_t> changes_when_idle_;  // The keyspace's count at the moment that those show.
  bool is_newest_ = false;                     // No snapshot file is newer.
  Manifest::Notes notes_;
  bool dump_is_newer_ = false;  // Of the snapshot that has last begun.

  AofLog log_;
  BackgroundSave rewrite_;
  Subscription<&Guards::failed_aof> on_admit_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
