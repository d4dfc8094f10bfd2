// Splits a query into tokens. Punctuation that means nothing only separates them.
#pragma once

#include <string>
#include <string_view>

#include "redkite/base/status.hpp"

namespace rk::search {

struct QueryToken {
  enum class Kind : uint8_t {
    kEnd,
    kSymbol,  // One of ( ) { } [ ] | : ; - ~ % * =>, and after a field a comparison. In dialect 1, also ".
    kWord,
    kNumber,
    kField,      // @name
    kParameter,  // $name
    // The rest have these forms for words, and from dialect 2 on also for quoted text and parameters.
    kQuoted,
    kPrefix,   // word*
    kSuffix,   // *word
    kInfix,    // *word*
    kPattern,  // w'wo?d*'
  };

  bool is(std::string_view symbol) const { return kind == Kind::kSymbol && text == symbol; }
  bool is_affix() const { return kind >= Kind::kPrefix; }

  Kind kind = Kind::kEnd;
  std::string_view text;  // Without its marks, but with its backslashes.
  size_t offset = 0;
  bool names_parameter = false;  // Of an affix or pattern.
};

// Takes away each backslash that comes before punctuation or white space.
std::string unescaped(std::string_view text);

class QueryLexer {
 public:
  QueryLexer(std::string_view query, int dialect);

  const QueryToken& next() const { return next_; }
  QueryToken take();
  // Takes the next token if it is this one.
  bool take(std::string_view symbol);
  bool take_keyword(std::string_view keyword);
  Status expect(std::string_view symbol);

  // About the next token.
  Status syntax_error() const;

 private:
  void advance();
  // Each of these gives the size of what starts at `at`, or zero.
  size_t word_size(size_t at) const;
  size_t number_size(size_t at) const;
  size_t quoted_size(size_t at) const;
  size_t symbol_size(size_t at) const;
  bool scan_affix();
  bool scan_token();
  bool emit(QueryToken::Kind kind, size_t text_at, size_t text_size, size_t end);

  std::string_view query_;
  bool is_first_dialect_;
  size_t at_ = 0;
  QueryToken next_;
  std::string_view last_text_;
};

}  // namespace rk::search
