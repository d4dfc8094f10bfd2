// Where the memory is, for INFO and MEMORY.
#pragma once

#include <cstddef>
#include <string>

#include "redkite/engine/engine.hpp"

namespace rk {

// What was in use before any client or data came.
struct StartupMemory {
  explicit StartupMemory(Engine& engine);

  size_t bytes;
  Subscription<&Hooks::start> on_start;  // Measures again, now that every feature exists.
};

struct MemoryReport {
  explicit MemoryReport(Engine& engine);

  size_t overhead() const { return startup + key_tables + transient; }
  size_t dataset() const { return used > overhead() ? used - overhead() : 0; }
  double dataset_percent() const;
  double peak_percent() const;
  double fragmentation_ratio() const;
  ptrdiff_t fragmentation_bytes() const { return static_cast<ptrdiff_t>(resident - used); }

  size_t used;
  size_t peak;
  size_t resident = 0;
  size_t resident_anonymous = 0;  // Without the pages of files, such as the program's code.
  size_t startup;
  size_t slab_slack;  // Free slots in the pages that hold data.
  size_t transient;   // All that does not count against maxmemory. The clients and replicas are part of it.
  size_t key_tables = 0;
  size_t key_count = 0;
  size_t clients = 0;
  size_t replicas = 0;
};

// As "1.50M".
std::string human_bytes(size_t bytes);

}  // namespace rk
