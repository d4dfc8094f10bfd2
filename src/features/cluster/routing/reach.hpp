// Which slot a command needs.
#pragma once

#include <optional>

#include "redkite/base/hash_slot.hpp"
#include "redkite/engine/command.hpp"

namespace rk {
class Session;
}

namespace rk::cluster {

// A command as a client sent it. If it is EXEC, its keys are those of the client's transaction.
struct Asked {
  // Shard channels count as keys, and have use::kNotKey.
  void for_each_key(FunctionRef<void(std::string_view key, uint16_t use)> visit) const;

  const Session& session;
  const Command& command;
  Argv argv;
};

struct Reach {
  std::optional<HashSlot> slot;  // Of the first key.
  bool crosses_slots = false;
  bool has_channels = false;
};

Reach reach_of(const Asked& asked);

}  // namespace rk::cluster
