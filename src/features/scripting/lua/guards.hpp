// A guard takes the place of one of Lua's own functions, which is its first upvalue. standard_libraries.cpp
// lists them all, and holds the short ones.
#pragma once

#include "features/scripting/lua/lua.hpp"

namespace rk::lua {

// Runs the function that a guard stands in front of, on the guard's own arguments.
inline int original(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(1))(lua); }

// catching.cpp
int pcall(lua_State* lua);
int xpcall(lua_State* lua);

// loading.cpp
int load(lua_State* lua);
int loadstring(lua_State* lua);
// Like luaL_loadbuffer, but for source text only.
int load_source(lua_State* lua, std::string_view source, const char* chunk_name);

// random.cpp
int random(lua_State* lua);
int randomseed(lua_State* lua);

}  // namespace rk::lua
