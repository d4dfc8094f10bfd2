// How scripts catch errors.

#include "features/scripting/lua/guards.hpp"
#include "features/scripting/redis_library.hpp"

namespace rk::lua {
namespace {

// A handler for an error that a hook raised runs with hooks off, so nothing could stop it.
int handle_unless_aborting(lua_State* lua) {
  if (Sandbox::of(lua).is_aborting()) return 1;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, 1, 1);
  return 1;
}

}  // namespace

// An error reply is caught as its text.
int pcall(lua_State* lua) {
  luaL_checkany(lua, 1);
  const bool catches_itself = swap_for_catching_call(lua, 1);
  const bool succeeded = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0) == 0;
  if (succeeded && catches_itself) return lua_gettop(lua);
  if (!succeeded && lua_istable(lua, 1)) {
    push_raw_field(lua, 1, "err");
    if (lua_isstring(lua, 2) != 0) {
      lua_replace(lua, 1);
    } else {
      lua_pop(lua, 1);
    }
  }
  luaL_checkstack(lua, 1, "too many results");
  lua_pushboolean(lua, static_cast<int>(succeeded));
  lua_insert(lua, 1);
  return lua_gettop(lua);
}

int xpcall(lua_State* lua) {
  luaL_checkany(lua, 2);
  lua_settop(lua, 2);
  lua_pushcclosure(lua, handle_unless_aborting, 1);
  return original(lua);
}

}  // namespace rk::lua
