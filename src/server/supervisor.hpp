// Tells the service manager how the start is going, when clients are served, and when the server stops.
#pragma once

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/persistence/durability.hpp"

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
  Listener<&Durability::loading_progress> on_progress_;
  Listener<&Durability::started> on_started_;
  Listener<&Hooks::stop> on_stop_;
  Listener<&Hooks::info> on_info_;
};

}  // namespace rk
