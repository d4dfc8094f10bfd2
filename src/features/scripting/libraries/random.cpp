// math.random and math.randomseed.

#include "redkite/base/random.hpp"

#include <array>
#include <cmath>

#include "features/scripting/lua/guards.hpp"

namespace rk::lua {
namespace {

// The generator of drand48, so that a seed gives the numbers that it gives in Redis.
using RandomState = std::array<uint16_t, 3>;

RandomState random_state_for(uint32_t seed) {
  return {0x330E, static_cast<uint16_t>(seed), static_cast<uint16_t>(seed >> 16)};
}

RandomState& random_state() {
  static RandomState state = random_state_for(random_bits());
  return state;
}

}  // namespace

int randomseed(lua_State* lua) {
  random_state() = random_state_for(luaL_checkint(lua, 1));
  return 0;
}

int random(lua_State* lua) {
  const double fraction = static_cast<double>(nrand48(random_state().data()) % INT32_MAX) / INT32_MAX;
  const int count = lua_gettop(lua);
  if (count > 2) raise(lua, "wrong number of arguments");
  if (count == 0) {
    lua_pushnumber(lua, fraction);
    return 1;
  }
  const double low = count == 2 ? luaL_checkint(lua, 1) : 1;
  const double high = luaL_checkint(lua, count);
  luaL_argcheck(lua, low <= high, count, "interval is empty");
  lua_pushnumber(lua, std::floor(fraction * (high - low + 1)) + low);
  return 1;
}

}  // namespace rk::lua
