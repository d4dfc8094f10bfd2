// Lua's API, with string_view. This is Lua's C++ build, so a Lua error is an exception and runs destructors.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

namespace rk::lua {

inline void push(lua_State* lua, std::string_view bytes) {
  lua_pushlstring(lua, bytes.empty() ? "" : bytes.data(), bytes.size());
}

// A number turns into a string in place. Other types read as empty.
inline std::string_view text_at(lua_State* lua, int index) {
  size_t size = 0;
  const char* bytes = lua_tolstring(lua, index, &size);
  return {bytes, size};
}

inline std::string_view text_argument(lua_State* lua, int index) {
  size_t size = 0;
  const char* bytes = luaL_checklstring(lua, index, &size);
  return {bytes, size};
}

// Drops the fraction. What does not fit gives the lowest integer, as it does in Redis on x86-64.
inline int64_t truncated(double number) {
  return number > -0x1p63 && number < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

inline std::optional<int64_t> as_integer(double number) {
  const int64_t integer = truncated(number);
  return static_cast<double>(integer) == number ? std::optional(integer) : std::nullopt;
}

// Replaces the value on top with {name = value}.
inline void wrap_in_field(lua_State* lua, const char* name) {
  lua_createtable(lua, 0, 1);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
}

[[noreturn]] inline void raise_top(lua_State* lua) {
  lua_error(lua);
  std::abort();
}

// As Lua's own errors: a string that starts with the place in the script.
[[noreturn]] inline void raise(lua_State* lua, std::string_view message) {
  luaL_where(lua, 1);
  push(lua, message);
  lua_concat(lua, 2);
  raise_top(lua);
}

// As an error reply, which starts with its code: {err = text}.
[[noreturn]] inline void raise_reply(lua_State* lua, std::string_view text) {
  push(lua, text);
  wrap_in_field(lua, "err");
  raise_top(lua);
}

}  // namespace rk::lua
