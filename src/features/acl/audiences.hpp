// Answers Hooks::find_audience. A user who can watch the server's memory could write guesses and see how well
// they compress, so a dictionary must hold nothing that such a writer may not read.
#pragma once

#include "features/acl/users.hpp"

namespace rk {

class Audiences {
 public:
  explicit Audiences(Engine& engine);

 private:
  // A user who can watch the memory, and may not read every key.
  struct Watcher {
    std::vector<Selector> selectors;
    uint64_t rules_hash;
  };

  void find_watchers();
  bool can_watch_memory(const User& user) const;
  void describe(std::string_view key, Audience& audience) const;

  Engine& engine_;
  Users& users_;
  std::vector<Watcher> watchers_;
  bool is_stale_ = true;
  Subscription<&Users::changed> on_change_;
  Subscription<&Hooks::find_audience> on_find_;
};

}  // namespace rk
