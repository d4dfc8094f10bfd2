// The snapshot file: the `save` rules, the last save, and the refusal of writes while saving fails.
#pragma once

#include "features/persistence/snapshot/background_save.hpp"

namespace rk {

class DumpFile {
 public:
  explicit DumpFile(Engine& engine);

  Path path() const;
  UnixMs saved_at() const { return saved_at_; }
  bool saving() const { return background_.active(); }

  // Takes the place of a background save. Logs the reason if it fails.
  bool save_now();
  void save_in_background() { background_.request(); }
  void cancel() { background_.cancel(); }

 private:
  Path begin();
  void note_success();
  void note_failure(std::string_view reason);
  void follow_rules();
  void save_after_flush();
  Status admit(const Call& call) const;
  void describe(Info& info) const;

  Engine& engine_;
  Durability& durability_;
  BackgroundSave background_;
  UnixMs saved_at_;
  uint64_t changes_at_save_ = 0;
  uint64_t changes_at_begin_ = 0;
  uint64_t foreground_saves_ = 0;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Guards::failed_save> on_admit_;
  Subscription<&Hooks::after_command> after_flush_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Durability::data_loaded> on_loaded_;
  Subscription<&Durability::started> on_started_;
  Subscription<&Hooks::info> on_info_;
};

// Whether a failing disk stops this command. PING is among them, so that health checks notice.
bool needs_disk(const Call& call);

}  // namespace rk
