// The text of a conf file: its lines, and the words on them. The reader and CONFIG REWRITE share it.
#pragma once

#include "redkite/config/setting.hpp"

namespace rk {

// Throws std::system_error.
std::string read_text_file(const std::string& path);

// Each line with its ending, which may be LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

// The directive in lower case, then its arguments. No words for a comment; nothing for unbalanced quotes.
std::optional<Words> directive_words(std::string_view line);

// The line, without an ending, that gives the setting its present value.
std::string directive_line(const AnySetting& setting);

}  // namespace rk
