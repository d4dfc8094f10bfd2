// Text as an index compares it. Bytes that are not UTF-8 pass through, each as a letter of its own.
#pragma once

#include <string>
#include <string_view>

namespace rk::search {

// Lower case in any script.
void append_folded(std::string& out, std::string_view text);
std::string folded(std::string_view text);

// Takes the first code point off `text`, which must not be empty.
char32_t take_letter(std::string_view& text);
std::string_view take_letter_bytes(std::string_view& text);
std::u32string letters_of(std::string_view text);
size_t count_letters(std::string_view text);

// The least text that comes after all that begin with this one. It is empty if there is none.
std::string end_of_prefix(std::string_view prefix);

}  // namespace rk::search
