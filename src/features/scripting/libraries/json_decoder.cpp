// cjson.decode: JSON text to Lua values.

#include <charconv>
#include <cstring>

#include <strings.h>

#include "features/scripting/libraries/json.hpp"
#include "features/scripting/lua/output.hpp"
#include "redkite/base/text.hpp"

namespace rk::lua {
namespace {

// What strtod takes and JSON does not: a plus sign, hex, leading zeros, infinity and NaN.
bool is_loose_number(const char* text) {
  if (*text == '+') return true;
  if (*text == '-') ++text;
  if (*text == '0') return text[1] == 'x' || text[1] == 'X' || is_digit(text[1]);
  return strncasecmp(text, "inf", 3) == 0 || strncasecmp(text, "nan", 3) == 0;
}

// The text ends at its first NUL, and a Lua string always has one.
class JsonDecoder {
 public:
  JsonDecoder(lua_State* lua, const JsonOptions& options, std::string_view text)
      : lua_(lua), options_(options), start_(text.data()), end_(start_ + text.size()), next_(start_) {}

  void push_document() {
    push_value(0);
    if (peek() != '\0') expected("the end");
  }

 private:
  char peek() {
    while (*next_ == ' ' || *next_ == '\n' || *next_ == '\t' || *next_ == '\r') ++next_;
    return *next_;
  }

  bool take(char c) {
    if (peek() != c) return false;
    ++next_;
    return true;
  }

  bool take_word(std::string_view word) {
    if (std::strncmp(next_, word.data(), word.size()) != 0) return false;
    next_ += word.size();
    return true;
  }

  [[noreturn]] void complain(std::string_view wanted, std::string_view found, const char* place) {
    raise(lua_, fmt::format("Expected {} but found {} at character {}", wanted, found, place - start_ + 1));
  }

  [[noreturn]] void expected(std::string_view wanted) {
    constexpr std::string_view kMarks("{}[]:,\0", 7);
    constexpr std::string_view kMarkNames[] = {"T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END",
                                               "T_COLON",     "T_COMMA",   "T_END"};
    const size_t mark = kMarks.find(peek());
    const char* place = next_;
    if (mark != std::string_view::npos) complain(wanted, kMarkNames[mark], place);
    push_scalar(wanted);
    const int type = lua_type(lua_, -1);
    complain(wanted, type == LUA_TLIGHTUSERDATA ? "T_NULL" : "T_" + uppercase(lua_typename(lua_, type)),
             place);
  }

  void push_value(int depth) {
    if (take('{')) return push_object(depth + 1);
    if (take('[')) return push_array(depth + 1);
    const char c = *next_;
    if (c == '}' || c == ']' || c == ':' || c == ',' || c == '\0') expected("value");
    push_scalar("value");
  }

  void push_scalar(std::string_view wanted) {
    if (*next_ == '"') return push_string(wanted);
    if (*next_ == '-' || is_digit(*next_)) return push_number(wanted);
    if (take_word("true")) return lua_pushboolean(lua_, 1);
    if (take_word("false")) return lua_pushboolean(lua_, 0);
    if (take_word("null")) return lua_pushlightuserdata(lua_, nullptr);
    if (options_.decode_invalid_numbers == 0 || !is_loose_number(next_))
      complain(wanted, "invalid token", next_);
    push_number(wanted);
  }

  void push_number(std::string_view wanted) {
    const bool loose = !is_digit(*next_) || *next_ == '0' ? is_loose_number(next_) : false;
    if (loose && options_.decode_invalid_numbers == 0) complain(wanted, "invalid number", next_);
    double number = 0;
    auto [stop, error] = std::from_chars(next_, end_, number);
    if (loose || error != std::errc()) {
      char* loose_stop = nullptr;
      number = std::strtod(next_, &loose_stop);
      stop = loose_stop;
    }
    if (stop == next_) complain(wanted, "invalid number", next_);
    next_ = stop;
    lua_pushnumber(lua_, number);
  }

  std::string_view take_plain_text() {
    const char* first = next_;
    while (*next_ != '"' && *next_ != '\\' && *next_ != '\0') ++next_;
    return {first, next_};
  }

  void push_string(std::string_view wanted) {
    ++next_;
    const std::string_view plain = take_plain_text();
    if (*next_ == '"') {
      ++next_;
      return push(lua_, plain);
    }
    Output text(lua_);
    for (text.add(plain); *next_ != '"'; text.add(take_plain_text())) {
      if (*next_ == '\0') complain(wanted, "unexpected end of string", next_);
      if (next_[1] == 'u') {
        if (!take_code_point(text)) complain(wanted, "invalid unicode escape code", next_);
        continue;
      }
      const size_t known = kJsonEscapeLetters.find(next_[1]);
      if (known == std::string_view::npos) complain(wanted, "invalid escape code", next_);
      text.add(kJsonEscaped[known]);
      next_ += 2;
    }
    ++next_;
    text.push_result();
  }

  static constexpr int kUnitChars = 6;

  std::optional<unsigned> code_unit_at(const char* escape) const {
    unsigned unit = 0;
    const bool valid = end_ - escape >= kUnitChars && escape[0] == '\\' && escape[1] == 'u' &&
                       std::from_chars(escape + 2, escape + kUnitChars, unit, 16).ptr == escape + kUnitChars;
    return valid ? std::optional(unit) : std::nullopt;
  }

  // From UTF-16 escapes to UTF-8.
  bool take_code_point(Output& text) {
    const auto unit = code_unit_at(next_);
    if (!unit || (*unit & 0xFC00) == 0xDC00) return false;
    unsigned point = *unit;
    if ((point & 0xFC00) == 0xD800) {
      const unsigned low = code_unit_at(next_ + kUnitChars).value_or(0);
      if ((low & 0xFC00) != 0xDC00) return false;
      point = 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF));
      next_ += kUnitChars;
    }
    next_ += kUnitChars;
    int trailing = static_cast<int>(point >= 0x80) + static_cast<int>(point >= 0x800) +
                   static_cast<int>(point >= 0x10000);
    const unsigned lead = trailing == 0 ? 0 : 0xFF80 >> trailing;
    text.add(static_cast<char>(lead | point >> (6 * trailing)));
    while (trailing-- > 0) text.add(static_cast<char>(0x80 | (point >> (6 * trailing) & 0x3F)));
    return true;
  }

  // Lua's limit on its stack bounds the nesting, whatever the option says. The table is not sized ahead:
  // that would change the order of `pairs` from Redis's.
  void push_table(int depth) {
    if (depth > options_.decode_max_depth || lua_checkstack(lua_, 3) == 0)
      raise(lua_,
            fmt::format("Found too many nested data structures ({}) at character {}", depth, next_ - start_));
    lua_newtable(lua_);
  }

  void push_object(int depth) {
    push_table(depth);
    if (take('}')) return;
    do {
      if (peek() != '"') expected("object key string");
      push_string("object key string");
      if (!take(':')) expected("colon");
      push_value(depth);
      lua_rawset(lua_, -3);
    } while (take(','));
    if (!take('}')) expected("comma or object end");
  }

  void push_array(int depth) {
    push_table(depth);
    if (options_.mark_arrays != 0) {
      lua_pushboolean(lua_, 1);
      wrap_in_field(lua_, kJsonArrayMark);
      lua_setmetatable(lua_, -2);
    }
    if (take(']')) return;
    int count = 0;
    do {
      push_value(depth);
      lua_rawseti(lua_, -2, ++count);
    } while (take(','));
    if (!take(']')) expected("comma or array end");
  }

  lua_State* lua_;
  const JsonOptions& options_;
  const char* start_;
  const char* end_;
  const char* next_;
};

}  // namespace

void decode_json(lua_State* lua, const JsonOptions& options) {
  const std::string_view text = text_argument(lua, 1);
  if (text.size() >= 2 && (text[0] == '\0' || text[1] == '\0'))
    raise(lua, "JSON parser does not support UTF-16 or UTF-32");
  JsonDecoder(lua, options, text).push_document();
}

}  // namespace rk::lua
