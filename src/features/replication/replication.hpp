// This server's role, and what follows from it: `engine.feature<Replication>()`. Other layers learn the role
// from `config.replicaof`, which is kept true.
#pragma once

#include "features/replication/primary_link.hpp"

namespace rk {

class Replication {
 public:
  enum class HandOver { kNow, kAfterTransaction };

  explicit Replication(Engine& engine);

  // Without an address it becomes a primary. Inside a transaction, the stream changes hands when that ends.
  void follow(const std::optional<PrimaryAddress>& primary, HandOver when);
  // Whether `min-replicas-to-write` is in force.
  bool needs_replicas() const;

  History history;
  Replicas replicas;
  uint64_t received_bytes = 0;
  std::optional<PrimaryLink> link;  // Set exactly while this is a replica.

 private:
  void hand_over_stream();
  void end_all_waits();
  void choose_guards();
  Status admit(const Call& call) const;
  Status refuse_if_stale(const Call& call) const;
  void save_position(RdbUse use, rdb::AuxFields& fields);
  void load_position(RdbUse use, std::string_view name, std::string_view value);
  void resume_from_loaded_position();

  Engine& engine_;
  bool follows_ = false;  // As of the last hand-over.
  struct {
    std::string id;
    int64_t offset = -1;
    int db = 0;
  } loaded_;
  Subscription<&Guards::replication> on_admit_;
  Subscription<&Guards::stale> on_stale_;
  Subscription<&Hooks::after_command> on_transaction_end_;
  Subscription<&Hooks::before_shutdown> on_shutdown_;
  Subscription<&Durability::save_aux> on_save_;
  Subscription<&Durability::aux_loaded> on_load_;
  Subscription<&Durability::started> on_started_;
};

}  // namespace rk
