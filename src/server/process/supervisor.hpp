// Tells the service manager how the start is going, when clients are served, and when the server stops.
#pragma once

#include "features/persistence/durability.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

// The one that was asked for, if it started this process. Never kAuto.
Supervised find_service_manager(Supervised wanted);

class Supervisor {
 public:
  Supervisor(Engine& engine, Supervised manager);

 private:
  void notify(const std::string& state) const;
  void report_progress(uint64_t done_bytes, uint64_t total_bytes);
  void report_ready();

  const Clock& clock_;
  Supervised manager_;
  int64_t next_report_ns_ = 0;
  Subscription<&Durability::loading_progress> on_progress_;
  Subscription<&Durability::started> on_started_;
  Subscription<&Hooks::stop> on_stop_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
