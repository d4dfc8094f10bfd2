// Between a string's text and its quoted form, which is both how it is packed and how it is printed. Only
// quotes, backslashes and control characters are escaped.
#pragma once

#include <string>
#include <string_view>

namespace rk::json {

void append_quoted(std::string& out, std::string_view text);
std::string quoted(std::string_view text);

// These two take what `quoted` gave. The result lies in `room` if there are escapes.
std::string_view unquoted(std::string_view string, std::string& room);
size_t unquoted_size(std::string_view string);

}  // namespace rk::json
