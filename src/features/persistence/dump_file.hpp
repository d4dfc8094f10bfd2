// The snapshot file: the `save` rules, the last save, and the refusal of writes while saving fails.
#pragma once

#include <set>

#include "features/persistence/aof/aof.hpp"
#include "features/persistence/snapshot/background_save.hpp"

namespace rk {

class DumpFile {
 public:
  explicit DumpFile(Engine& engine);

  Path path() const { return own_files_.dump_path(); }
  UnixMs saved_at() const { return saved_at_; }
  uint64_t unsaved_changes() const { return engine_.keyspace.change_count() - changes_at_save_; }
  bool saving() const { return background_.active(); }

  // Takes the place of a background save. Logs the reason if it fails.
  bool save_now();
  void save_in_background() { background_.request(); }
  void cancel() { background_.cancel(); }

  // The data in use includes that of the file at `path`, so a save may replace it. Any other is set aside.
  void note_included() { included_.insert(path()); }
  // Makes a primary's snapshot, synced and checked, the snapshot file. Throws std::runtime_error.
  void replace_with(Replacement& file);
  // The data in memory is that file's now.
  void note_loaded();

 private:
  void set_aside_unless_included(const Path& path);
  Path begin();
  void note_success();
  void note_saved(uint64_t change_count);
  void add_aux(RdbUse use, rdb::AuxFields& fields);
  void note_failure(std::string_view reason);
  void follow_rules();
  void save_after_flush();
  Status admit(const Call& call) const;
  void describe(Info& info) const;

  Engine& engine_;
  Durability& durability_;
  OwnFiles& own_files_;
  Aof& aof_;
  BackgroundSave background_;
  std::set<Path> included_;
  Path destination_;  // Of the last save.
  UnixMs saved_at_;
  int64_t saved_at_ns_;  // The rules go by the steady clock.
  uint64_t changes_at_save_ = 0;
  uint64_t changes_at_begin_ = 0;
  uint64_t foreground_saves_ = 0;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Guards::failed_save> on_admit_;
  Subscription<&Hooks::after_command> after_flush_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Durability::save_aux> on_aux_;
  Subscription<&Durability::data_loaded> on_loaded_;
  Subscription<&Durability::started> on_started_;
  Subscription<&Hooks::info> on_info_;
};

// Whether a failing disk stops this command. PING is among them, so that health checks notice.
bool needs_disk(const Call& call);

}  // namespace rk
