// What a script returns, as a reply to its client.
#pragma once

#include "features/scripting/lua/sandbox.hpp"
#include "redkite/engine/call.hpp"

namespace rk::lua {

// Writes the value on top of the stack. `resp3` is what the script chose with redis.setresp.
Status reply_with_result(Call& call, Sandbox& sandbox, bool resp3);

// The text of the {err = text} at a positive index. It lives as long as the table.
std::optional<std::string_view> error_text_at(lua_State* lua, int index);

}  // namespace rk::lua
