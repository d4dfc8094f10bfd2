// cjson.encode: Lua values to JSON text.

#include <algorithm>
#include <cmath>

#include "features/scripting/libraries/json.hpp"
#include "features/scripting/lua/output.hpp"
#include "redkite/base/numbers.hpp"

namespace rk::lua {
namespace {

constexpr bool needs_escape(unsigned char c) {
  return c < ' ' || c == '"' || c == '\\' || c == '/' || c == 0x7f;
}

class JsonEncoder {
 public:
  JsonEncoder(lua_State* lua, const JsonOptions& options) : lua_(lua), options_(options), out_(lua) {}

  void add_value(int index, int depth) {
    switch (lua_type(lua_, index)) {
      case LUA_TSTRING:
        return add_string(text_at(lua_, index));
      case LUA_TNUMBER:
        return add_number(index);
      case LUA_TBOOLEAN:
        return out_.add(lua_toboolean(lua_, index) != 0 ? "true" : "false");
      case LUA_TTABLE:
        return add_table(index, depth + 1);
      case LUA_TNIL:
      case LUA_TLIGHTUSERDATA:  // Only cjson.null is one.
        return out_.add("null");
      default:
        refuse(index, "type not supported");
    }
  }

  void push_result() { out_.push_result(); }

 private:
  [[noreturn]] void refuse(int index, std::string_view reason) {
    raise(lua_, fmt::format("Cannot serialise {}: {}", luaL_typename(lua_, index), reason));
  }

  void add_string(std::string_view text) {
    out_.add('"');
    while (true) {
      const size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
      out_.add(text.substr(0, plain));
      if (plain == text.size()) break;
      add_escape(text[plain]);
      text.remove_prefix(plain + 1);
    }
    out_.add('"');
  }

  void add_escape(char c) {
    const size_t known = kJsonEscaped.find(c);
    if (known == std::string_view::npos) return out_.add(fmt::format("\\u{:04x}", static_cast<int>(c)));
    out_.add('\\');
    out_.add(kJsonEscapeLetters[known]);
  }

  void add_number(int index) {
    const double number = lua_tonumber(lua_, index);
    if (!std::isfinite(number)) {
      const auto policy = static_cast<InvalidNumbers>(options_.encode_invalid_numbers);
      if (policy == InvalidNumbers::kOff) refuse(index, "must not be NaN or Inf");
      if (policy == InvalidNumbers::kNull) return out_.add("null");
      if (std::isnan(number)) return out_.add("nan");
    }
    const auto integer = as_integer(number);
    if (integer && *integer != 0) {
      const NumberText digits(*integer);
      if (std::ssize(digits.view()) <= options_.number_precision) return out_.add(digits);
    }
    char text[64];
    const auto printed =
        std::to_chars(text, std::end(text), number, std::chars_format::general, options_.number_precision);
    out_.add({text, printed.ptr});
  }

  // Lua's limit on its stack bounds the nesting, whatever the option says.
  void add_table(int table, int depth) {
    if (depth > options_.encode_max_depth || lua_checkstack(lua_, 3) == 0)
      raise(lua_, fmt::format("Cannot serialise, excessive nesting ({})", depth));
    if (is_marked_as_array(table)) return add_array(table, static_cast<int>(lua_objlen(lua_, table)), depth);
    const int length = array_length(table);
    if (length > 0) {
      add_array(table, length, depth);
    } else {
      add_object(table, depth);
    }
  }

  bool is_marked_as_array(int table) {
    if (luaL_getmetafield(lua_, table, kJsonArrayMark) == 0) return false;
    const bool marked = lua_toboolean(lua_, -1) != 0;
    lua_pop(lua_, 1);
    return marked;
  }

  // Zero for an object.
  int array_length(int table) {
    int64_t count = 0;
    int64_t highest = 0;
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1), ++count) {
      const int64_t key =
          lua_type(lua_, -2) == LUA_TNUMBER ? as_integer(lua_tonumber(lua_, -2)).value_or(0) : 0;
      if (key < 1 || key >= INT32_MAX) {
        lua_pop(lua_, 2);
        return 0;
      }
      highest = std::max(highest, key);
    }
    const bool sparse = options_.sparse_ratio > 0 && highest > count * options_.sparse_ratio &&
                        highest > options_.sparse_safe_size;
    if (sparse && options_.sparse_as_object == 0) refuse(table, "excessively sparse array");
    return sparse ? 0 : static_cast<int>(highest);
  }

  void add_array(int table, int length, int depth) {
    const int element = lua_gettop(lua_) + 1;
    out_.add('[');
    for (int index = 1; index <= length; ++index, lua_pop(lua_, 1)) {
      if (index > 1) out_.add(',');
      lua_rawgeti(lua_, table, index);
      add_value(element, depth);
    }
    out_.add(']');
  }

  void add_object(int table, int depth) {
    const int key = lua_gettop(lua_) + 1;
    out_.add('{');
    bool first = true;
    for (lua_pushnil(lua_); lua_next(lua_, table) != 0; lua_pop(lua_, 1)) {
      if (!first) out_.add(',');
      first = false;
      add_key(key);
      out_.add(':');
      add_value(key + 1, depth);
    }
    out_.add('}');
  }

  void add_key(int key) {
    const int type = lua_type(lua_, key);
    if (type == LUA_TSTRING) return add_string(text_at(lua_, key));
    if (type != LUA_TNUMBER) refuse(key, "table key must be a number or string");
    out_.add('"');
    add_number(key);
    out_.add('"');
  }

  lua_State* lua_;
  const JsonOptions& options_;
  Output out_;
};

}  // namespace

void encode_json(lua_State* lua, const JsonOptions& options) {
  JsonEncoder encoder(lua, options);
  encoder.add_value(1, 0);
  encoder.push_result();
}

}  // namespace rk::lua
