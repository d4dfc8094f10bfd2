// The functions of `cjson`. Each copy of the library has its own options.

#include "features/scripting/libraries/json.hpp"

#include <climits>
#include <new>

#include "features/scripting/libraries/libraries.hpp"

namespace rk::lua {
namespace {

JsonOptions& options_for(lua_State* lua, int most_arguments) {
  luaL_argcheck(lua, lua_gettop(lua) <= most_arguments, most_arguments + 1, "found too many arguments");
  lua_settop(lua, most_arguments);
  return *static_cast<JsonOptions*>(lua_touserdata(lua, lua_upvalueindex(1)));
}

template <auto kConvert>
int convert(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  kConvert(lua, options_for(lua, 1));
  return 1;
}

// These two set an option unless the argument is nil, and push its value.
void number_option(lua_State* lua, int index, int& option, int min, int max) {
  if (!lua_isnil(lua, index)) {
    const int value = luaL_checkint(lua, index);
    if (value < min || value > max)
      luaL_argerror(lua, 1, lua_pushfstring(lua, "expected integer between %d and %d", min, max));
    option = value;
  }
  lua_pushinteger(lua, option);
}

void switch_option(lua_State* lua, int& option, bool may_be_null = false) {
  const char* const choices[] = {"off", "on", may_be_null ? "null" : nullptr, nullptr};
  if (!lua_isnil(lua, 1))
    option = lua_isboolean(lua, 1) ? lua_toboolean(lua, 1) : luaL_checkoption(lua, 1, nullptr, choices);
  if (option <= 1) {
    lua_pushboolean(lua, option);
  } else {
    lua_pushstring(lua, choices[option]);
  }
}

template <int JsonOptions::*kOption, int kMax>
int set_number(lua_State* lua) {
  number_option(lua, 1, options_for(lua, 1).*kOption, 1, kMax);
  return 1;
}

template <int JsonOptions::*kOption, bool kMayBeNull = false>
int set_switch(lua_State* lua) {
  switch_option(lua, options_for(lua, 1).*kOption, kMayBeNull);
  return 1;
}

int encode_sparse_array(lua_State* lua) {
  JsonOptions& options = options_for(lua, 3);
  switch_option(lua, options.sparse_as_object);
  number_option(lua, 2, options.sparse_ratio, 0, INT_MAX);
  number_option(lua, 3, options.sparse_safe_size, 0, INT_MAX);
  return 3;
}

constexpr luaL_Reg kJsonFunctions[] = {
    {"encode", convert<encode_json>},
    {"decode", convert<decode_json>},
    {"decode_array_with_array_mt", set_switch<&JsonOptions::mark_arrays>},
    {"decode_invalid_numbers", set_switch<&JsonOptions::decode_invalid_numbers>},
    {"decode_max_depth", set_number<&JsonOptions::decode_max_depth, INT_MAX>},
    {"encode_invalid_numbers", set_switch<&JsonOptions::encode_invalid_numbers, true>},
    {"encode_keep_buffer", set_switch<&JsonOptions::keep_buffer>},
    {"encode_max_depth", set_number<&JsonOptions::encode_max_depth, INT_MAX>},
    {"encode_number_precision", set_number<&JsonOptions::number_precision, 14>},
    {"encode_sparse_array", encode_sparse_array},
    {"new", open_json},
};

}  // namespace

int open_json(lua_State* lua) {
  lua_newtable(lua);
  new (lua_newuserdata(lua, sizeof(JsonOptions))) JsonOptions;
  for (const auto& [name, function] : kJsonFunctions) {
    lua_pushvalue(lua, -1);
    lua_pushcclosure(lua, function, 1);
    lua_setfield(lua, -3, name);
  }
  lua_pop(lua, 1);
  lua_pushlightuserdata(lua, nullptr);
  lua_setfield(lua, -2, "null");
  push(lua, "cjson");
  lua_setfield(lua, -2, "_NAME");
  push(lua, "2.1.0");
  lua_setfield(lua, -2, "_VERSION");
  return 1;
}

}  // namespace rk::lua
