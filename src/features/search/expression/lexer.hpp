// Splits an expression into tokens. As in Redis, punctuation that means nothing is passed over.
#pragma once

#include <string>
#include <string_view>

#include "redkite/base/status.hpp"

namespace rk::search::expression {

struct Token {
  enum Kind : uint8_t { kEnd, kSign, kNumber, kText, kProperty, kName };

  Kind kind = kEnd;
  std::string_view text;  // A text has its quotes, but a property has no @.
};

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  const Token& token() const { return token_; }
  void advance();
  bool is_at(std::string_view sign) const { return token_.kind == Token::kSign && token_.text == sign; }
  // Advances if it is at this sign.
  bool take(std::string_view sign);
  // For where an operator is due: in `@n-1`, the minus is not part of a number.
  void split_sign_from_number();

  Status syntax_error() const;

 private:
  std::string_view text_;
  Token token_;
  size_t start_ = 0;  // Of the token, or of the last one when there are no more.
  size_t end_ = 0;
  std::string_view last_word_;  // The latest token that was no sign.
};

// The content of a token of the kind kText.
std::string unquote(std::string_view quoted);

}  // namespace rk::search::expression
