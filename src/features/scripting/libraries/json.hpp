// `cjson`, with the replies and messages of lua-cjson 2.1.0. That library itself keeps its buffers outside
// Lua's heap where no limit of ours could hold them.
#pragma once

#include "features/scripting/lua/lua.hpp"

namespace rk::lua {

enum class InvalidNumbers { kOff, kOn, kNull };

struct JsonOptions {
  int sparse_as_object = 0;
  int sparse_ratio = 2;
  int sparse_safe_size = 10;
  int encode_max_depth = 1000;
  int decode_max_depth = 1000;
  int number_precision = 14;
  int keep_buffer = 1;             // Has no effect.
  int encode_invalid_numbers = 0;  // An InvalidNumbers.
  int decode_invalid_numbers = 1;
  int mark_arrays = 0;
};

// In a metatable, it makes even an empty table an array.
inline constexpr const char* kJsonArrayMark = "__is_cjson_array";

// Characters that have a short escape, and the letter of each.
inline constexpr std::string_view kJsonEscaped = "\"\\/\b\f\n\r\t";
inline constexpr std::string_view kJsonEscapeLetters = "\"\\/bfnrt";

// Each pushes the result for argument 1.
void encode_json(lua_State* lua, const JsonOptions& options);
void decode_json(lua_State* lua, const JsonOptions& options);

}  // namespace rk::lua
