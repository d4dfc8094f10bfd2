// The `redis` table of scripts.
#pragma once

#include <string>

#include "features/scripting/runner.hpp"

namespace rk::lua {

// Pushes a table with the part that needs no running script: `log`, and the constants for it and the version.
void push_basic_redis_library(lua_State* lua);
// Pops a library, and sets it, read-only, as `redis` and `server` in the table at a positive index.
void publish_redis_library(lua_State* lua, int globals);
void install_redis_library(Sandbox& sandbox, Runner& runner);

// If the function at a positive index is redis.call, puts in its place one that gives the two results of
// pcall(redis.call, ...) without raising an error, which would cost more than the rest of a short script.
bool swap_for_catching_call(lua_State* lua, int index);

std::string sha1_hex(std::string_view bytes);

}  // namespace rk::lua
