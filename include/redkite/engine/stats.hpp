// The engine's counters for INFO. Features keep their own.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "redkite/base/status.hpp"
#include "redkite/base/time.hpp"

namespace rk {

struct Stats {
  void count_error(const Error& error);
  void note_memory(size_t used_bytes, UnixMs now);

  uint64_t commands = 0;
  uint64_t error_replies = 0;
  std::vector<std::pair<std::string, uint64_t>> errors_by_code;  // Bounded, since scripts can invent codes.
  uint64_t connections = 0;
  uint64_t rejected_connections = 0;
  uint64_t input_limit_disconnections = 0;
  uint64_t output_limit_disconnections = 0;
  uint64_t evicted_clients = 0;
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;
  uint64_t reads = 0;
  uint64_t writes = 0;
  uint64_t loop_turns = 0;
  uint64_t replay_errors = 0;  // Of commands from a primary or the AOF.
  uint64_t swept_keys = 0;
  uint64_t swept_fields = 0;
  uint64_t sweep_ns = 0;
  uint64_t sweeps_cut_short = 0;
  size_t peak_memory_bytes = 0;
  UnixMs peak_memory_at = 0;
};

}  // namespace rk
