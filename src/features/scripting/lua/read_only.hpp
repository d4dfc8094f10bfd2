// Stock Lua has no read-only tables. Scripts get an empty stand-in, whose locked metatable sends reads to the
// real table and refuses writes. Every function that goes round metatables must be guarded with these.
#pragma once

#include "features/scripting/lua/lua.hpp"

namespace rk::lua {

// Replaces the table on top with a stand-in for it.
void make_read_only(lua_State* lua);
// Pops a table, and makes the stand-in at `index` show that one from now on.
void redirect_read_only(lua_State* lua, int index);
// Makes reading an absent field of the table on top an error.
void forbid_absent_fields(lua_State* lua);

// These two take a positive index. The real table must never reach a script.
void see_through_read_only(lua_State* lua, int index);
void refuse_read_only(lua_State* lua, int index);

}  // namespace rk::lua
