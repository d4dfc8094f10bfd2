// The libraries that scripts see, apart from `redis`.
#pragma once

#include "features/scripting/lua/lua.hpp"

namespace rk::lua {

// Adds the safe part of Lua's own libraries, and `bit`, to the globals.
void open_standard_libraries(lua_State* lua);

// Each of these pushes its library's table.
int open_json(lua_State* lua);
int open_msgpack(lua_State* lua);
int open_struct(lua_State* lua);

}  // namespace rk::lua
