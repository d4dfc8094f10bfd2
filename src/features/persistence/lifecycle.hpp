// Loads the data when the server starts, in slices while clients get LOADING, and saves it when it stops.
#pragma once

#include "features/persistence/aof/aof.hpp"
#include "features/persistence/dump_file.hpp"
#include "features/persistence/load/data_load.hpp"

namespace rk {

class Lifecycle {
 public:
  explicit Lifecycle(Engine& engine);

  // For DEBUG: the whole load in one go. Throws std::runtime_error.
  void reload(std::vector<Path> files, RdbUse use);

 private:
  void start();
  void load_slice();
  void finish_load(const DataLoad& load);
  Status prepare_to_stop(const ShutdownOptions& options);
  void describe(Info& info) const;

  Engine& engine_;
  Durability& durability_;
  DumpFile& dump_file_;
  Aof& aof_;
  std::optional<DataLoad> load_;
  bool serving_ = false;
  UnixMs load_started_at_ = 0;
  UnixMs progress_logged_at_ = 0;
  uint64_t loaded_keys_ = 0;
  uint64_t expired_keys_ = 0;
  Timer timer_;
  Subscription<&Hooks::start> on_start_;
  Subscription<&Guards::loading> on_admit_;
  Subscription<&Hooks::before_shutdown> on_shutdown_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
