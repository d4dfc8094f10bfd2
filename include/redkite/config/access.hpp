// What CONFIG GET, SET and REWRITE do. An error is the text of the error reply, after "ERR "; it may hold
// a client's bytes, so the reply writer must still keep it to one line.
#pragma once

#include <span>
#include <utility>

#include "redkite/config/config.hpp"

namespace rk {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

// Each name or alias that a pattern matches, once, with its value.
NamedValues config_get(const Config& config, std::span<const std::string_view> patterns);

// Whether a client passes `enable-debug-command` or `enable-protected-configs`.
constexpr bool admits(Access access, bool client_is_local) {
  return access == Access::kYes || (access == Access::kLocal && client_is_local);
}

// Takes names and values in turn, and changes all of them or none.
SettingError config_set(Config& config, std::span<const std::string_view> pairs, bool client_is_local);

// Brings the conf file up to date, keeping its comments and order. It is replaced in one step, or not at all.
// `users` takes the place of the file's `user` lines: one whole line each, as ACL LIST gives them.
SettingError config_rewrite(const Config& config, std::span<const std::string> users);

}  // namespace rk
