#include "features/search/expression/lexer.hpp"

#include <cctype>

#include "redkite/base/text.hpp"

namespace rk::search::expression {
namespace {

bool is_escapable(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::ispunct(byte) != 0 || std::isspace(byte) != 0;
}
bool starts_with_escape(std::string_view text) {
  return text.size() > 1 && text[0] == '\\' && is_escapable(text[1]);
}

// Each of these gives the size of what `text` starts with, or zero.

size_t size_of_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

size_t size_of_plus_or_minus(std::string_view text) {
  return text.starts_with('+') || text.starts_with('-') ? 1 : 0;
}

size_t size_of_number(std::string_view text) {
  const size_t sign = size_of_plus_or_minus(text);
  if (sign != 0 && text.substr(1).starts_with("inf")) return 4;
  size_t size = sign + size_of_digits(text.substr(sign));
  if (text.size() > size + 1 && text[size] == '.' && is_digit(text[size + 1])) {
    size += 1 + size_of_digits(text.substr(size + 1));
  }
  if (size == sign) return 0;
  if (size == text.size() || (text[size] != 'e' && text[size] != 'E')) return size;
  const size_t exponent = size + 1 + size_of_plus_or_minus(text.substr(size + 1));
  const size_t digits = size_of_digits(text.substr(exponent));
  return digits == 0 ? size : exponent + digits;
}

size_t size_of_quoted(std::string_view text) {
  if (text[0] != '"' && text[0] != '\'') return 0;
  size_t last_escaped_quote = 0;  // It closes the text if nothing else does.
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) return i + 1;
    if (!starts_with_escape(text.substr(i))) continue;
    if (text[++i] == text[0]) last_escaped_quote = i + 1;
  }
  return last_escaped_quote;
}

size_t size_of_property(std::string_view text) {
  if (text[0] != '@') return 0;
  size_t size = 1;
  while (size < text.size()) {
    const char c = text[size];
    if (starts_with_escape(text.substr(size))) {
      size += 2;
    } else if (is_ascii_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80) {
      ++size;
    } else {
      break;
    }
  }
  return size == 1 ? 0 : size;
}

size_t size_of_name(std::string_view text) {
  if (!is_ascii_letter(text[0])) return 0;
  size_t size = 1;
  while (size < text.size() && (is_ascii_letter(text[size]) || is_digit(text[size]) || text[size] == '_'))
    ++size;
  return size;
}

size_t size_of_sign(std::string_view text) {
  for (const std::string_view pair : {"||", "&&", "==", "!=", "<=", ">="}) {
    if (text.starts_with(pair)) return 2;
  }
  return std::string_view("()!<>+-*/%^,").find(text[0]) == std::string_view::npos ? 0 : 1;
}

Token first_token(std::string_view text) {
  if (const size_t size = size_of_property(text)) return {Token::kProperty, text.substr(1, size - 1)};
  if (const size_t size = size_of_number(text)) return {Token::kNumber, text.substr(0, size)};
  if (const size_t size = size_of_name(text)) return {Token::kName, text.substr(0, size)};
  if (const size_t size = size_of_quoted(text)) return {Token::kText, text.substr(0, size)};
  if (const size_t size = size_of_sign(text)) return {Token::kSign, text.substr(0, size)};
  return {};
}

}  // namespace

void Lexer::advance() {
  token_ = {};
  for (; end_ < text_.size(); ++end_) {
    token_ = first_token(text_.substr(end_));
    if (token_.kind == Token::kEnd) continue;
    start_ = end_;
    end_ = token_.text.end() - text_.begin();
    if (token_.kind != Token::kSign) last_word_ = token_.text;
    return;
  }
}

bool Lexer::take(std::string_view sign) {
  if (!is_at(sign)) return false;
  advance();
  return true;
}

void Lexer::split_sign_from_number() {
  if (token_.kind != Token::kNumber || size_of_plus_or_minus(token_.text) == 0) return;
  token_ = {Token::kSign, token_.text.substr(0, 1)};
  end_ = start_ + 1;
}

Status Lexer::syntax_error() const {
  return fail("SEARCH_EXPR Syntax error at offset {} near '{}'", start_, last_word_);
}

std::string unquote(std::string_view quoted) {
  std::string content;
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty(); rest.remove_prefix(1)) {
    if (starts_with_escape(rest)) rest.remove_prefix(1);
    content += rest[0];
  }
  return content;
}

}  // namespace rk::search::expression
