// DEBUG's subcommands. Redis lists none, so they stay out of the command table: a feature adds its rows with
// `engine.feature<DebugActions>().add(rows)`. A row's name is like "reload", its keys do not count, and its
// handler gets DEBUG's own call. If it has flags, guards judge it by those instead of DEBUG's.
#pragma once

#include <span>
#include <vector>

#include "redkite/engine/command.hpp"

namespace rk {

class Engine;

class DebugActions {
 public:
  explicit DebugActions(Engine& /*engine*/) {}

  void add(std::span<const Command> rows) { rows_.insert(rows_.end(), rows.begin(), rows.end()); }
  std::span<const Command> all() const { return rows_; }

 private:
  std::vector<Command> rows_;
};

}  // namespace rk
