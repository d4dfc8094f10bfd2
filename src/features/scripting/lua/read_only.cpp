#include "features/scripting/lua/read_only.hpp"

#include "redkite/base/check.hpp"

namespace rk::lua {
namespace {

constexpr std::string_view kReadOnly = "Attempt to modify a readonly table";

// Its address keys the real table in a stand-in's metatable. Scripts cannot make such a key.
char real_table_key;

int refuse_write(lua_State* lua) { raise(lua, kReadOnly); }

int refuse_absent_field(lua_State* lua) {
  if (lua_isstring(lua, 2) == 0) raise(lua, "The name of a global variable must be a string or number");
  return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'", lua_tostring(lua, 2));
}

bool push_real_table(lua_State* lua, int index) {
  if (lua_getmetatable(lua, index) == 0) return false;
  lua_pushlightuserdata(lua, &real_table_key);
  lua_rawget(lua, -2);
  lua_remove(lua, -2);
  if (lua_istable(lua, -1)) return true;
  lua_pop(lua, 1);
  return false;
}

}  // namespace

void make_read_only(lua_State* lua) {
  lua_newtable(lua);
  lua_createtable(lua, 0, 4);
  lua_pushcfunction(lua, refuse_write);
  lua_setfield(lua, -2, "__newindex");
  // getmetatable gives the stand-in itself: a table, and as read-only.
  lua_pushvalue(lua, -2);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_insert(lua, -2);
  redirect_read_only(lua, -2);
}

void redirect_read_only(lua_State* lua, int index) {
  lua_getmetatable(lua, index);
  lua_pushvalue(lua, -2);
  lua_setfield(lua, -2, "__index");
  lua_pushlightuserdata(lua, &real_table_key);
  lua_pushvalue(lua, -3);
  lua_rawset(lua, -3);
  lua_pop(lua, 2);
}

void forbid_absent_fields(lua_State* lua) {
  lua_pushcfunction(lua, refuse_absent_field);
  wrap_in_field(lua, "__index");
  lua_setmetatable(lua, -2);
}

void see_through_read_only(lua_State* lua, int index) {
  RK_DCHECK(index > 0);
  if (push_real_table(lua, index)) lua_replace(lua, index);
}

void refuse_read_only(lua_State* lua, int index) {
  RK_DCHECK(index > 0);
  if (!push_real_table(lua, index)) return;
  push(lua, kReadOnly);
  raise_top(lua);
}

}  // namespace rk::lua
