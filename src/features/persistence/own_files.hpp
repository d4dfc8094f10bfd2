// Which names this server's data files have: `engine.feature<OwnFiles>()`. They are those of its settings,
// unless another server in the folder holds them. Then it takes names of its own, changes the settings to
// match, and finds the files under those names at each later start.
#pragma once

#include <memory>

#include "features/persistence/aof/aof_folder.hpp"
#include "features/persistence/claim.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class OwnFiles {
 public:
  // Where a start looks for data.
  struct Sources {
    Path dump;
    AofFolder aof;
    bool borrowed = false;  // They are another server's, and may only be read.
  };

  explicit OwnFiles(Engine& engine);

  // Once, at the start. This and the next two throw std::runtime_error if no name can be had.
  Sources choose_names();
  // Call before each write, since CONFIG SET can move the files. The claim lasts until the next call.
  Path claim_dump();
  AofFolder claim_aof();
  // For a brief change to an AOF that is off. Returns whether it ran, which it does not on another's AOF.
  bool with_aof_claimed(const AofFolder& aof, const std::function<void()>& change);

  Path dump_path() const;
  AofFolder aof_folder() const;

 private:
  struct Held {
    Path folder;
    std::string name;
    std::unique_ptr<Claim> claim;
  };

  bool hold(Held& held, const Path& folder, const std::string& name) const;
  bool hold_aof(Held& held, const AofFolder& aof) const;
  std::string second_dump_name() const;
  std::string second_aof_name(const Path& dump) const;
  void take_second_aof_name();

  Config& config_;
  const Disk& disk_;
  Held dump_;
  Held aof_;
  bool has_second_aof_name_ = false;
  Subscription<&Hooks::stop> on_stop_;
};

}  // namespace rk
