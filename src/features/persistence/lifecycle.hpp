// Loads the data when the server starts, in slices while clients get LOADING, and saves it when it stops.
#pragma once

#include "features/persistence/aof/aof.hpp"
#include "features/persistence/dump_file.hpp"
#include "features/persistence/load/data_load.hpp"

namespace rk {

class Lifecycle {
 public:
  explicit Lifecycle(Engine& engine);

  bool is_serving() const { return serving_; }
  // For DEBUG: the whole load in one go. Throws std::runtime_error.
  void reload(std::vector<Path> files, RdbUse use);

 private:
  void start();
  void load_slice();
  void start_serving();
  void finish_load(const DataLoad& load);
  Status prepare_to_stop(const ShutdownOptions& options);
  void describe(Info& info) const;

  Engine& engine_;
  Durability& durability_;
  DumpFile& dump_file_;
  Aof& aof_;
  std::optional<DataLoad> load_;
  StartChoice choice_;
  bool borrowed_ = false;  // The start has read another server's files.
  bool serving_ = false;
  int64_t progress_logged_at_ms_ = 0;  // Since the load began.
  uint64_t loaded_keys_ = 0;
  uint64_t expired_keys_ = 0;
  Timer timer_;
  Subscription<&Hooks::start> on_start_;
  Subscription<&Hooks::before_shutdown> on_shutdown_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
