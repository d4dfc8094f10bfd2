// `cmsgpack`: MessagePack, without its binary and extension types.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "features/scripting/libraries/libraries.hpp"
#include "features/scripting/lua/output.hpp"

namespace rk::lua {
namespace {

enum Tag : uint8_t {
  kFixMap = 0x80,
  kFixArray = 0x90,
  kFixString = 0xa0,
  kNil = 0xc0,
  kFalse = 0xc2,
  kTrue,
  kFloat = 0xca,
  kDouble,
  kUnsigned8,  // The 16, 32 and 64-bit forms follow each 8-bit one.
  kSigned8 = 0xd0,
  kString8 = 0xd9,
  kString16,
  kString32,
  kArray16,
  kArray32,
  kMap16,
  kMap32,
  kFixNegative,
};

class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua), out_(lua) {}

  void pack(int index, int depth) {
    // Deeper tables become nil, which also ends cycles.
    constexpr int kDeepestTable = 16;
    switch (lua_type(lua_, index)) {
      case LUA_TSTRING:
        return pack_string(text_at(lua_, index));
      case LUA_TNUMBER:
        return pack_number(lua_tonumber(lua_, index));
      case LUA_TBOOLEAN:
        return put(lua_toboolean(lua_, index) != 0 ? kTrue : kFalse);
      case LUA_TTABLE:
        return depth == kDeepestTable ? put(kNil) : pack_table(index, depth + 1);
      default:
        return put(kNil);
    }
  }

  void push_result() { out_.push_result(); }

 private:
  void put(unsigned tag, uint64_t number = 0, int bytes = 0) {
    out_.add(static_cast<char>(tag));
    while (bytes-- > 0) out_.add(static_cast<char>(number >> (8 * bytes)));
  }

  void put_count(size_t count, Tag fixed, Tag wide) {
    if (count < 16) return put(fixed + count);
    if (count <= UINT16_MAX) {
      put(wide, count, 2);
    } else {
      put(wide + 1, count, 4);
    }
  }

  void pack_string(std::string_view bytes) {
    if (bytes.size() < 32) {
      put(kFixString + bytes.size());
    } else {
      put_sized(kString8, bytes.size(), std::bit_width(bytes.size()));
    }
    out_.add(bytes);
  }

  // In the narrowest of the four forms that start at `tag`.
  void put_sized(Tag tag, uint64_t number, unsigned bits) {
    const unsigned bytes = std::bit_ceil((bits + 7) / 8);
    put(tag + std::countr_zero(bytes), number, static_cast<int>(bytes));
  }

  void pack_number(double number) {
    if (const auto integer = as_integer(number)) {
      const auto bits = static_cast<uint64_t>(*integer);
      if (*integer >= -32 && *integer < 128) return put(bits);
      return *integer > 0 ? put_sized(kUnsigned8, bits, std::bit_width(bits))
                          : put_sized(kSigned8, bits, std::bit_width(~bits) + 1);
    }
    const auto narrow = static_cast<float>(number);
    if (narrow == number) {
      put(kFloat, std::bit_cast<uint32_t>(narrow), 4);
    } else {
      put(kDouble, std::bit_cast<uint64_t>(number), 8);
    }
  }

  // It is an array if its keys are exactly 1 to n.
  void pack_table(int table, int depth) {
    luaL_checkstack(lua_, 3, "table is too deep");
    const int top = lua_gettop(lua_);
    int count = 0;
    int64_t highest = 0;
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1)) {
      const int64_t key =
          lua_type(lua_, -2) == LUA_TNUMBER ? as_integer(lua_tonumber(lua_, -2)).value_or(0) : 0;
      highest = key > 0 ? std::max(highest, key) : INT64_MAX;
      ++count;
    }
    if (highest == count) {
      put_count(count, kFixArray, kArray16);
      for (int index = 1; index <= count; ++index, lua_pop(lua_, 1)) {
        lua_rawgeti(lua_, table, index);
        pack(top + 1, depth);
      }
      return;
    }
    put_count(count, kFixMap, kMap16);
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1)) {
      pack(top + 1, depth);
      pack(top + 2, depth);
    }
  }

  lua_State* lua_;
  Output out_;
};

class Unpacker {
 public:
  Unpacker(lua_State* lua, std::string_view bytes) : lua_(lua), rest_(bytes) {}

  size_t remaining() const { return rest_.size(); }

  // Lua's limit on its stack is what bounds the nesting.
  void push_next() {
    luaL_checkstack(lua_, 3, "too many return values at once; use unpack_one or unpack_limit instead.");
    const auto tag = static_cast<uint8_t>(take_number(1));
    if (tag < kFixMap || tag >= kFixNegative) return lua_pushnumber(lua_, static_cast<int8_t>(tag));
    if (tag < kFixArray) return push_map(tag - kFixMap);
    if (tag < kFixString) return push_array(tag - kFixArray);
    if (tag < kNil) return push(lua_, take(tag - kFixString));
    if (tag == kNil) return lua_pushnil(lua_);
    if (tag == kFalse || tag == kTrue) return lua_pushboolean(lua_, tag - kFalse);
    if (tag >= kMap16) return push_map(take_number(2 << (tag - kMap16)));
    if (tag >= kArray16) return push_array(take_number(2 << (tag - kArray16)));
    if (tag >= kString8) return push(lua_, take(take_number(1 << (tag - kString8))));
    lua_pushnumber(lua_, take_scalar(tag));
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) raise(lua_, "Missing bytes in input.");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  uint64_t take_number(size_t size) {
    uint64_t number = 0;
    for (const unsigned char byte : take(size)) number = number << 8 | byte;
    return number;
  }

  double take_scalar(uint8_t tag) {
    if (tag == kFloat) return std::bit_cast<float>(static_cast<uint32_t>(take_number(4)));
    if (tag == kDouble) return std::bit_cast<double>(take_number(8));
    if (tag < kUnsigned8 || tag > kSigned8 + 3) raise(lua_, "Bad data format in input.");
    if (tag < kSigned8) return static_cast<double>(take_number(1 << (tag - kUnsigned8)));
    const int bytes = 1 << (tag - kSigned8);
    const int unused_bits = 64 - 8 * bytes;
    return static_cast<double>(static_cast<int64_t>(take_number(bytes) << unused_bits) >> unused_bits);
  }

  // The input's counts are not to be trusted with memory.
  static int room_for(size_t count) { return static_cast<int>(std::min<size_t>(count, 64)); }

  void push_array(size_t count) {
    lua_createtable(lua_, room_for(count), 0);
    for (size_t index = 1; index <= count; ++index) {
      push_next();
      lua_rawseti(lua_, -2, static_cast<int>(index));
    }
  }

  // Not sized ahead: that would change the order of `pairs` from Redis's.
  void push_map(size_t count) {
    lua_newtable(lua_);
    for (size_t done = 0; done < count; ++done) {
      push_next();
      push_next();
      lua_rawset(lua_, -3);
    }
  }

  lua_State* lua_;
  std::string_view rest_;
};

int pack(lua_State* lua) {
  const int count = lua_gettop(lua);
  luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int index = 1; index <= count; ++index) packer.pack(index, 0);
  packer.push_result();
  return 1;
}

// Gives the offset of the next value (-1 at the end), then the values. With no limit and no offset, it gives
// all values and nothing else.
int unpack_values(lua_State* lua, int limit, int offset) {
  const std::string_view bytes = text_argument(lua, 1);
  if (offset < 0 || limit < 0) {
    return luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.", offset, limit);
  }
  if (offset > std::ssize(bytes)) {
    return luaL_error(lua, "Start offset %d greater than input length %d.", offset,
                      static_cast<int>(bytes.size()));
  }
  const bool everything = limit == 0 && offset == 0;
  lua_settop(lua, 1);
  Unpacker unpacker(lua, bytes.substr(offset));
  int count = 0;
  for (; unpacker.remaining() > 0 && (everything || count < limit); ++count) unpacker.push_next();
  if (everything) return count;
  lua_pushnumber(lua,
                 unpacker.remaining() == 0 ? -1 : static_cast<double>(bytes.size() - unpacker.remaining()));
  lua_insert(lua, 2);
  return count + 1;
}

int unpack(lua_State* lua) { return unpack_values(lua, 0, 0); }
int unpack_one(lua_State* lua) { return unpack_values(lua, 1, luaL_optint(lua, 2, 0)); }
int unpack_limit(lua_State* lua) { return unpack_values(lua, luaL_checkint(lua, 2), luaL_optint(lua, 3, 0)); }

}  // namespace

int open_msgpack(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {
      {"pack", pack}, {"unpack", unpack}, {"unpack_one", unpack_one}, {"unpack_limit", unpack_limit}, {}};
  push(lua, "cmsgpack");
  wrap_in_field(lua, "_NAME");
  luaL_register(lua, nullptr, kFunctions);
  return 1;
}

}  // namespace rk::lua
