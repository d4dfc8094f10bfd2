// Answers the engine's questions about passwords and permissions. While no user is restricted it does not
// listen for the latter, so commands pay nothing for it.
#pragma once

#include "features/acl/denial_log.hpp"
#include "features/acl/users.hpp"
#include "types/common/found_keys.hpp"

namespace rk {

class Guard {
 public:
  explicit Guard(Engine& engine);

 private:
  Status authenticate(Session& session, std::string_view name, std::string_view password);
  Status authorize(Call& call);
  Status authorize_all_keys(Call& call) const;
  Status authorize_prefix(Call& call, std::string_view prefix, uint16_t key_use) const;
  Status authorize_found_key(Call& call, std::string_view key) const;
  Status refuse(Call& call, const User& user, Denial denial);
  void listen_if_needed();

  Engine& engine_;
  Users& users_;
  DenialLog& log_;
  Timer review_;
  Subscription<&Users::changed> on_change_;
  Subscription<&Hooks::authenticate> on_authenticate_;
  Subscription<&Hooks::authorize> on_authorize_;
  Subscription<&Hooks::authorize_all_keys> on_authorize_all_keys_;
  Subscription<&Hooks::authorize_prefix> on_authorize_prefix_;
  Subscription<&FoundKeys::authorize> on_found_key_;
};

}  // namespace rk
