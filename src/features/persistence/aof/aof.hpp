// The append-only file: a folder with a base snapshot, the increments since, and a manifest that lists them.
//
// A rewrite starts a new increment at the moment of its snapshot, and lists it at once. Once the new base is
// safe, one rename of the manifest drops the older files. So the listed files are whole at every moment.
#pragma once

#include "features/persistence/aof/aof_log.hpp"
#include "features/persistence/aof/manifest.hpp"
#include "features/persistence/snapshot/background_save.hpp"

namespace rk {

class Aof {
 public:
  explicit Aof(Engine& engine);

  // These four are for the start and the end, and throw std::runtime_error.
  // In the order of loading; none if there is no AOF.
  std::vector<Path> find_files();
  // Follows `appendonly` from now on. `loaded` says that the data came from those files.
  void take_over(bool loaded);
  // Makes the files hold all writes so far.
  void flush_and_sync();
  // The same, short of writing a new base.
  void sync_log() { log_.flush_and_sync(); }

  void cancel_rewrite();
  // The data has been replaced, so the files no longer lead up to it.
  void start_afresh();
  void rewrite() { rewrite_.request(); }
  bool is_rewriting() const { return rewrite_.active(); }
  void sync_soon() { log_.sync_soon(); }

 private:
  enum class State { kUnstarted, kOff, kAwaitingBase, kOn };

  Path manifest_path() const { return folder_ / (stem_ + ".manifest"); }
  void read_manifest();
  void create_folder();
  void refuse_orphaned_files() const;
  void adopt_single_file();
  void resume();
  void add_increment();
  void follow_setting();

  Path begin_rewrite();
  void commit_rewrite();
  void note_failure(std::string_view reason);
  void remove_history();
  void measure();
  bool is_rewrite_due() const;
  void tick();
  void describe(Info& info) const;

  Engine& engine_;
  const Disk& disk_;
  std::string stem_;
  Path folder_;
  State state_ = State::kUnstarted;
  Manifest manifest_;
  std::optional<Manifest::Part> increment_;  // The one being written, listed or not.
  uint64_t base_bytes_ = 0;                  // All the files, after the last rewrite or the start.
  uint64_t earlier_bytes_ = 0;               // Those before `increment_`.
  bool syncing_before_rewrite_ = false;
  AofLog log_;
  BackgroundSave rewrite_;
  Worker remover_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
