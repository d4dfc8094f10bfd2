// For a command that finds keys by itself, so that its row cannot name them. Get it with Engine::feature.
#pragma once

#include <string_view>

#include "redkite/base/signal.hpp"
#include "redkite/base/status.hpp"

namespace rk {

class Call;
class Engine;

struct FoundKeys {
  explicit FoundKeys(Engine& /*engine*/) {}

  // May this user read this key of the call's database?
  Signal<Status(Call&, std::string_view key)> authorize;
};

}  // namespace rk
