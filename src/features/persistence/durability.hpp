// What other features see of persistence: `engine.feature<Durability>()`.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "redkite/base/signal.hpp"
#include "redkite/rdb/format.hpp"

namespace rk {

class Engine;
class Session;

// What an RDB is for. An AOF's base is followed by more writes, so a replication offset would mislead there.
enum class RdbUse { kDumpFile, kAofBase, kReplica };

struct Durability {
  explicit Durability(Engine& /*engine*/) {}

  // At the moment that a snapshot shows, with the journal just cut.
  Signal<void(RdbUse, rdb::AuxFields&)> save_aux;
  // Once that RDB's keys are in place. An AOF's commands come afterwards.
  Signal<void(RdbUse, std::string_view name, std::string_view value)> aux_loaded;

  // From Hooks::start until `started`, and while a replica loads in place of its data. See Loading.
  bool loading = false;
  // Every few megabytes of that.
  Signal<void(uint64_t done_bytes, uint64_t total_bytes)> loading_progress;
  // Once, soon after Hooks::start, files or no files: the data is in place and clients are served.
  Signal<void()> started;
  // After any load: at the start, by DEBUG RELOAD or LOADAOF, or from a primary. No edit has announced these
  // keys.
  Signal<void()> data_loaded;

  // The AOF is safely on disk up to this journal offset. Negative while it is off or not yet whole.
  int64_t synced_offset = -1;
  Signal<void()> synced;
  // What the AOF has failed to write, and keeps. Clients' writes are refused meanwhile, but a primary's are
  // not.
  size_t unwritten_bytes = 0;

  // Replication fills this in for WAITAOF: how many replicas have synced this journal offset. It is called
  // on each attempt, and `replicas_synced` makes the waiters try again.
  std::function<int64_t(int64_t offset)> count_synced_replicas;
  Signal<void()> replicas_synced;
};

}  // namespace rk
