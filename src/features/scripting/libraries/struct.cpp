// `struct`: values to and from bytes, as a format string lays them out.

#include <algorithm>
#include <bit>
#include <cctype>
#include <climits>

#include "features/scripting/libraries/libraries.hpp"
#include "features/scripting/lua/output.hpp"
#include "redkite/base/text.hpp"

namespace rk::lua {
namespace {

struct Field {
  char code;    // x, f, d, c, s, or a letter for an integer, which is signed in lower case.
  size_t size;  // Zero for s and c0, whose size depends on the data.
};

class Format {
 public:
  explicit Format(lua_State* lua) : lua_(lua), rest_(luaL_checkstring(lua, 1)) {}

  std::optional<Field> next() {
    while (!rest_.empty()) {
      const char code = rest_.front();
      rest_.remove_prefix(1);
      if (const auto size = size_of(code)) return Field{code, *size};
      take_option(code);
    }
    return std::nullopt;
  }

  size_t padding_before(Field field, size_t position) const {
    if (field.size == 0 || field.code == 'c') return 0;
    const size_t mask = std::min(field.size, alignment_) - 1;
    return (mask + 1 - (position & mask)) & mask;
  }

  // Which byte of a number, from the least significant, is at this place in its field.
  size_t significance(Field field, size_t place) const {
    return big_endian_ ? field.size - 1 - place : place;
  }

 private:
  std::optional<size_t> size_of(char code) {
    constexpr int kWidestInteger = 32;
    const auto among = [code](std::string_view codes) { return codes.find(code) != std::string_view::npos; };
    if (among("bBx")) return 1;
    if (among("hH")) return 2;
    if (among("lLTd")) return 8;
    if (code == 'f') return 4;
    if (code == 's') return 0;
    if (code == 'c') return take_count(1);
    if (!among("iI")) return std::nullopt;
    const int size = take_count(4);
    if (size > kWidestInteger)
      luaL_error(lua_, "integral size %d is larger than limit of %d", size, kWidestInteger);
    return size;
  }

  void take_option(char code) {
    if (code == '<' || code == '>') {
      big_endian_ = code == '>';
    } else if (code == '!') {
      alignment_ = take_count(alignof(double));
      if (!std::has_single_bit(alignment_))
        raise(lua_, fmt::format("alignment {} is not a power of 2", alignment_));
    } else if (code != ' ') {
      luaL_argerror(lua_, 1, lua_pushfstring(lua_, "invalid format option '%c'", code));
    }
  }

  int take_count(int otherwise) {
    const auto at_digit = [this] { return !rest_.empty() && is_digit(rest_.front()); };
    if (!at_digit()) return otherwise;
    int64_t count = 0;
    for (; at_digit(); rest_.remove_prefix(1)) {
      count = count * 10 + (rest_.front() - '0');
      if (count > INT_MAX) raise(lua_, "integral size overflow");
    }
    return static_cast<int>(count);
  }

  lua_State* lua_;
  std::string_view rest_;
  bool big_endian_ = false;
  size_t alignment_ = 1;
};

uint64_t bits_of(Field field, double number) {
  if (field.code == 'f') return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (field.code == 'd') return std::bit_cast<uint64_t>(number);
  if (number >= 0x1p63) return number < 0x1p64 ? static_cast<uint64_t>(number) : 0;
  return truncated(number);
}

double number_from(Field field, uint64_t bits) {
  if (field.code == 'f') return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (field.code == 'd') return std::bit_cast<double>(bits);
  if (std::isupper(field.code) != 0 || field.size == 0) return static_cast<double>(bits);
  const size_t unused_bits = 64 - 8 * std::min(field.size, sizeof bits);
  return static_cast<double>(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
}

int pack_struct(lua_State* lua) {
  Format format(lua);
  Output out(lua);
  int argument = 1;
  lua_pushnil(lua);  // A missing argument is reported as nil.
  while (const auto field = format.next()) {
    for (size_t left = format.padding_before(*field, out.size()); left > 0; --left) out.add('\0');
    if (field->code == 'x') {
      out.add('\0');
    } else if (field->code == 'c' || field->code == 's') {
      const std::string_view text = text_argument(lua, ++argument);
      luaL_argcheck(lua, text.size() >= field->size, argument + 1, "string too short");
      out.add(field->size == 0 ? text : text.substr(0, field->size));
      if (field->code == 's') out.add('\0');
    } else {
      const uint64_t bits = bits_of(*field, luaL_checknumber(lua, ++argument));
      for (size_t place = 0; place < field->size; ++place) {
        const size_t byte = format.significance(*field, place);
        out.add(byte < sizeof bits ? static_cast<char>(bits >> (8 * byte)) : '\0');
      }
    }
  }
  out.push_result();
  return 1;
}

// For c0, the value before it is the size, and is not returned.
size_t pop_size(lua_State* lua, bool has_value) {
  if (!has_value || lua_isnumber(lua, -1) == 0) raise(lua, "format 'c0' needs a previous size");
  const int64_t size = truncated(lua_tonumber(lua, -1));
  lua_pop(lua, 1);
  return size;
}

// Pushes the field at the start of `data`, and gives its length.
size_t push_struct_field(lua_State* lua, const Format& format, Field field, std::string_view data) {
  luaL_argcheck(lua, field.size <= data.size(), 2, "data string too short");
  if (field.code == 's') {
    const size_t end = data.find('\0');
    if (end == std::string_view::npos) raise(lua, "unfinished string in data");
    push(lua, data.substr(0, end));
    return end + 1;
  }
  if (field.code == 'c') {
    push(lua, data.substr(0, field.size));
  } else if (field.code != 'x') {
    uint64_t bits = 0;
    for (size_t place = 0; place < field.size; ++place) {
      const size_t byte = format.significance(field, place);
      if (byte < sizeof bits) bits |= uint64_t{static_cast<uint8_t>(data[place])} << (8 * byte);
    }
    lua_pushnumber(lua, number_from(field, bits));
  }
  return field.size;
}

int unpack_struct(lua_State* lua) {
  Format format(lua);
  const std::string_view data = text_argument(lua, 2);
  size_t position = luaL_optinteger(lua, 3, 1);
  luaL_argcheck(lua, position-- > 0, 3, "offset must be 1 or greater");
  const int arguments = lua_gettop(lua);
  while (auto field = format.next()) {
    luaL_argcheck(lua, position <= data.size(), 2, "data string too short");
    position += format.padding_before(*field, position);
    luaL_argcheck(lua, position <= data.size(), 2, "data string too short");
    luaL_checkstack(lua, 2, "too many results");
    if (field->code == 'c' && field->size == 0) field->size = pop_size(lua, lua_gettop(lua) > arguments);
    position += push_struct_field(lua, format, *field, data.substr(position));
  }
  lua_pushnumber(lua, static_cast<double>(position + 1));
  return lua_gettop(lua) - arguments;
}

int size(lua_State* lua) {
  Format format(lua);
  size_t total = 0;
  while (const auto field = format.next()) {
    luaL_argcheck(lua, field->code != 's', 1, "option 's' has no fixed size");
    luaL_argcheck(lua, field->code != 'c' || field->size > 0, 1, "option 'c0' has no fixed size");
    total += format.padding_before(*field, total) + field->size;
  }
  lua_pushnumber(lua, static_cast<double>(total));
  return 1;
}

}  // namespace

int open_struct(lua_State* lua) {
  static constexpr luaL_Reg kFunctions[] = {
      {"pack", pack_struct}, {"unpack", unpack_struct}, {"size", size}, {}};
  lua_newtable(lua);
  luaL_register(lua, nullptr, kFunctions);
  return 1;
}

}  // namespace rk::lua
