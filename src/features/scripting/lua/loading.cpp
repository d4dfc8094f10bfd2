// Turning text into functions. Bytecode is never loaded, since Lua does not verify it.

#include "features/scripting/lua/guards.hpp"

namespace rk::lua {
namespace {

// Far below the sizes at which the lexer's counters overflow (CVE-2025-46819).
constexpr size_t kLongestSource = size_t{64} << 20;

}  // namespace

int load_source(lua_State* lua, std::string_view source, const char* chunk_name) {
  if (source.starts_with(LUA_SIGNATURE[0]) || source.size() > kLongestSource) {
    lua_pushstring(lua, source.size() > kLongestSource ? "source is too long" : "bytecode is not allowed");
    return LUA_ERRSYNTAX;
  }
  // The parser does not protect its copy of the name from the collector (CVE-2025-49844). Strings are
  // interned, so this is that copy.
  lua_pushstring(lua, chunk_name);
  const int outcome = luaL_loadbuffer(lua, source.data(), source.size(), chunk_name);
  lua_remove(lua, -2);
  return outcome;
}

int loadstring(lua_State* lua) {
  const std::string_view source = text_argument(lua, 1);
  if (load_source(lua, source, luaL_optstring(lua, 2, lua_tostring(lua, 1))) == 0) return 1;
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

// Gathers all the pieces first, so that no script runs while the parser does.
int load(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_pushstring(lua, luaL_optstring(lua, 2, "=(load)"));
  const int name = lua_gettop(lua);
  luaL_Buffer source;
  luaL_buffinit(lua, &source);
  while (true) {
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    if (!lua_isnil(lua, -1) && lua_isstring(lua, -1) == 0) raise(lua, "reader function must return a string");
    if (text_at(lua, -1).empty()) break;
    luaL_addvalue(&source);
  }
  lua_pop(lua, 1);
  luaL_pushresult(&source);
  lua_replace(lua, 1);
  lua_pushvalue(lua, name);
  lua_replace(lua, 2);
  return loadstring(lua);
}

}  // namespace rk::lua
