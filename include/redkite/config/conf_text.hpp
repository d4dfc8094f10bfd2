// The text of a conf file: its lines, and the words on them. The reader, CONFIG REWRITE and ACL files share
// it.
#pragma once

#include "redkite/config/setting.hpp"

namespace rk {

// Both throw std::system_error. A file is replaced in one step or not at all, and a symbolic link stays one.
std::string read_text_file(const std::string& path);
void replace_text_file(const std::string& name, std::string_view text);

// Each line with its ending, which may be LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

// For messages about what an editor does not show.
inline constexpr std::string_view kNotText = "this is UTF-16 or binary data; save the file as UTF-8 text";
inline constexpr std::string_view kNoBreakSpaceHint = " (the line has a no-break space; type a plain one)";
inline bool has_no_break_space(std::string_view word) {
  return word.find("\xC2\xA0") != std::string_view::npos;
}

// The directive in lower case, then its arguments. No words for a comment; nothing for unbalanced quotes.
std::optional<Words> directive_words(std::string_view line);

// The line, without an ending, that gives the setting its present value.
std::string directive_line(const AnySetting& setting);

}  // namespace rk
