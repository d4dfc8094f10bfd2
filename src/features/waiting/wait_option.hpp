// The option [WAIT timeout [NOTIFY channel]], which the lock and cache commands share.
#pragma once

#include <optional>
#include <string_view>

#include "redkite/engine/call.hpp"

namespace rk {

struct WaitOption {
  // Consumes WAIT or NOTIFY with its value, if one comes next.
  Result<bool> take(Args& args, UnixMs now);
  // Call once all options are taken. The server will publish for the caller, who must be allowed to.
  Status check(const Call& call) const { return channel ? check_channel(call) : kOk; }

  std::optional<int64_t> timeout_ms;  // Zero means no limit.
  std::optional<std::string_view> channel;

 private:
  Status check_channel(const Call& call) const;
};

}  // namespace rk
