// Lua's own libraries, less what reaches outside, with a guard in front of each function that could write to
// a read-only table or corrupt the server.

#include <algorithm>
#include <cmath>
#include <ctime>

#include "features/scripting/libraries/libraries.hpp"
#include "features/scripting/lua/guards.hpp"
#include "features/scripting/lua/read_only.hpp"
#include "features/scripting/lua/sandbox.hpp"
#include "redkite/base/numbers.hpp"

LUALIB_API int luaopen_bit(lua_State* lua);  // LuaBitOp has no header of its own.

namespace rk::lua {
namespace {

int writing_to_table(lua_State* lua) {
  refuse_read_only(lua, 1);
  return original(lua);
}

int reading_table(lua_State* lua) {
  see_through_read_only(lua, 1);
  return original(lua);
}

// Lua's own count of results overflows (CVE-2025-46817).
int unpack_table(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const int64_t first = luaL_optint(lua, 2, 1);
  const int64_t last = lua_isnoneornil(lua, 3) ? static_cast<int>(lua_objlen(lua, 1)) : luaL_checkint(lua, 3);
  if (last - first >= LUAI_MAXCSTACK) raise(lua, "too many results to unpack");
  return original(lua);
}

// All clients share the collector, so none may stop or retune it.
int collectgarbage(lua_State* lua) {
  const std::string_view action = luaL_optstring(lua, 1, "collect");
  const bool tunes = action == "setpause" || action == "setstepmul";
  if (!tunes && action != "stop") return original(lua);
  lua_pushinteger(lua, tunes ? LUAI_GCPAUSE : 0);
  return 1;
}

// Spares whole numbers the cost of strtod.
int tonumber(lua_State* lua) {
  if (lua_gettop(lua) != 1 || lua_type(lua, 1) != LUA_TSTRING) return original(lua);
  const auto integer = to_integer(text_at(lua, 1));
  if (!integer) return original(lua);
  lua_pushnumber(lua, static_cast<double>(*integer));
  return 1;
}

// The matcher recurses without a limit, once for each repetition or capture in the pattern.
int matching(lua_State* lua) {
  constexpr std::ptrdiff_t kMostLevels = 5000;
  const auto recurses = [](char c) { return std::string_view("?*+-()").find(c) != std::string_view::npos; };
  const std::string_view pattern = text_at(lua, 2);
  if (std::ssize(pattern) > kMostLevels && std::ranges::count_if(pattern, recurses) > kMostLevels)
    raise(lua, "pattern too complex");
  return original(lua);
}

int find(lua_State* lua) { return lua_toboolean(lua, 4) != 0 ? original(lua) : matching(lua); }

// Lua would copy a byte at a time, for seconds, before it ran out of memory.
int rep(lua_State* lua) {
  const auto count = static_cast<double>(lua_tointeger(lua, 2));
  if (static_cast<double>(text_at(lua, 1).size()) * count >
      static_cast<double>(Sandbox::of(lua).limit_bytes()))
    raise(lua, "result is larger than lua-memory-limit allows");
  return original(lua);
}

// The library negates a negative width, which overflows for the lowest (CVE-2024-31449).
int tohex(lua_State* lua) {
  if (lua_isnumber(lua, 2) != 0) {
    const double width = lua_tonumber(lua, 2);
    lua_pushnumber(lua, std::isnan(width) ? 0 : std::clamp(width, -8.0, 8.0));
    lua_replace(lua, 2);
  }
  return original(lua);
}

int clock(lua_State* lua) {
  lua_pushnumber(lua, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return 1;
}

int pairs(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

struct Guard {
  const char* library;
  const char* name;
  lua_CFunction run;
};

constexpr Guard kGuards[] = {
    {"_G", "collectgarbage", collectgarbage},
    {"_G", "load", load},
    {"_G", "loadstring", loadstring},
    {"_G", "next", reading_table},
    {"_G", "pcall", pcall},
    {"_G", "rawget", reading_table},
    {"_G", "rawset", writing_to_table},
    {"_G", "setmetatable", writing_to_table},
    {"_G", "tonumber", tonumber},
    {"_G", "unpack", unpack_table},
    {"_G", "xpcall", xpcall},
    {"bit", "tohex", tohex},
    {"math", "random", random},
    {"math", "randomseed", randomseed},
    {"os", "clock", clock},
    {"string", "find", find},
    {"string", "gfind", matching},
    {"string", "gmatch", matching},
    {"string", "gsub", matching},
    {"string", "match", matching},
    {"string", "rep", rep},
    {"table", "insert", writing_to_table},
};

void install_guards(lua_State* lua) {
  for (const auto& [library, name, run] : kGuards) {
    lua_getglobal(lua, library);
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, run, 1);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
  }
  lua_getglobal(lua, "next");
  lua_pushcclosure(lua, pairs, 1);
  lua_setglobal(lua, "pairs");
}

// All strings share it, and with it all clients (CVE-2025-46818).
void lock_string_metatable(lua_State* lua) {
  push(lua, "");
  lua_getmetatable(lua, -1);
  lua_getglobal(lua, "string");
  wrap_in_field(lua, "__index");
  make_read_only(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 2);
}

}  // namespace

void open_standard_libraries(lua_State* lua) {
  for (const lua_CFunction open : {luaopen_base, luaopen_table, luaopen_string, luaopen_math, luaopen_bit}) {
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 0);
  }
  for (const char* name : {"dofile", "getfenv", "loadfile", "newproxy", "print", "setfenv"}) {
    lua_pushnil(lua);
    lua_setglobal(lua, name);
  }
  lua_newtable(lua);
  lua_setglobal(lua, "os");
  install_guards(lua);
  for (const char* library : {"bit", "coroutine", "math", "os", "string", "table"}) {
    lua_getglobal(lua, library);
    make_read_only(lua);
    lua_setglobal(lua, library);
  }
  lock_string_metatable(lua);
}

}  // namespace rk::lua
