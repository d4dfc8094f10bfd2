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

// Any line may have one, since people join files with cat.
std::string_view without_byte_order_mark(std::string_view line);

// The directive in lower case, then its arguments. No words for a comment; nothing for unbalanced quotes.
std::optional<Words> directive_words(std::string_view line);

// The line, without an ending, that gives the setting its present value.
std::string directive_line(const AnySetting& setting);

}  // namespace rk
