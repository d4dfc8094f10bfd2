#include "features/search/query/lexer.hpp"

#include "redkite/base/text.hpp"

namespace rk::search {
namespace {

using TokenKind = QueryToken::Kind;

bool is_word_byte(char byte) {
  return is_ascii_letter(byte) || is_digit(byte) || byte == '_' || static_cast<unsigned char>(byte) >= 0x80;
}

bool can_be_escaped(char byte) {
  return byte == '_' || (byte >= '\t' && byte <= '\r') ||
         (byte >= ' ' && byte < '\x7F' && !is_word_byte(byte));
}

}  // namespace

std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size() && can_be_escaped(text[at + 1])) ++at;
    plain += text[at];
  }
  return plain;
}

QueryLexer::QueryLexer(std::string_view query, int dialect) : query_(query), is_first_dialect_(dialect == 1) {
  advance();
}

QueryToken QueryLexer::take() {
  const QueryToken token = next_;
  advance();
  return token;
}

bool QueryLexer::take(std::string_view symbol) {
  if (!next_.is(symbol)) return false;
  advance();
  return true;
}

bool QueryLexer::take_keyword(std::string_view keyword) {
  if (next_.kind != TokenKind::kWord || !equals_ignoring_case(next_.text, keyword)) return false;
  advance();
  return true;
}

Status QueryLexer::expect(std::string_view symbol) { return take(symbol) ? kOk : syntax_error(); }

Status QueryLexer::syntax_error() const {
  return fail("SEARCH_SYNTAX Syntax error at offset {} near {}", next_.offset, last_text_.substr(0, 128));
}

void QueryLexer::advance() {
  while (at_ < query_.size()) {
    if (scan_token()) return;
    ++at_;
  }
  next_ = {.offset = next_.offset};
}

size_t QueryLexer::word_size(size_t at) const {
  size_t end = at;
  while (end < query_.size()) {
    const bool is_escape = query_[end] == '\\' && end + 1 < query_.size() && can_be_escaped(query_[end + 1]);
    if (!is_escape && !is_word_byte(query_[end])) break;
    end += is_escape ? 2 : 1;
  }
  return end - at;
}

size_t QueryLexer::number_size(size_t at) const {
  const auto has = [this](size_t place, std::string_view bytes) {
    return place < query_.size() && bytes.find(query_[place]) != std::string_view::npos;
  };
  const auto after_digits = [this](size_t place) {
    while (place < query_.size() && is_digit(query_[place])) ++place;
    return place;
  };
  const size_t start = at + (has(at, "+-") ? 1 : 0);
  const std::string_view three = query_.substr(start, 3);
  if (is_first_dialect_ ? three == "inf" : equals_ignoring_case(three, "inf")) return start + 3 - at;
  if (is_first_dialect_ && has(at, "+")) return 0;

  size_t end = after_digits(start);
  const bool has_fraction = has(end, ".") && after_digits(end + 1) > end + 1;
  if (has_fraction && (end > start || !is_first_dialect_)) end = after_digits(end + 1);
  if (end == start) return 0;
  const size_t exponent = end + 1 + (has(end + 1, "+-") ? 1 : 0);
  if (has(end, "eE") && after_digits(exponent) > exponent) end = after_digits(exponent);
  return end - at;
}

size_t QueryLexer::quoted_size(size_t at) const {
  if (is_first_dialect_ || at >= query_.size() || (query_[at] != '"' && query_[at] != '\'')) return 0;
  for (size_t end = at + 1; end < query_.size(); end += query_[end] == '\\' ? 2 : 1) {
    if (query_[end] == query_[at]) return end + 1 - at;
  }
  return 0;
}

size_t QueryLexer::symbol_size(size_t at) const {
  const std::string_view two = query_.substr(at, 2);
  if (two == "=>") return 2;
  if (!is_first_dialect_ && next_.kind == TokenKind::kField) {
    if (two == "==" || two == "!=" || two == "<=" || two == ">=") return 2;
    if (two[0] == '<' || two[0] == '>') return 1;
  }
  const std::string_view symbols = is_first_dialect_ ? "(){}[]|:;-~%*\"" : "(){}[]|:;-~%*";
  return symbols.find(query_[at]) != std::string_view::npos ? 1 : 0;
}

bool QueryLexer::emit(TokenKind kind, size_t text_at, size_t text_size, size_t end) {
  next_ = {kind, query_.substr(text_at, text_size), at_};
  if (kind != TokenKind::kSymbol) last_text_ = next_.text;
  at_ = end;
  return true;
}

bool QueryLexer::scan_affix() {
  const bool has_star_before = query_[at_] == '*';
  const size_t start = at_ + (has_star_before ? 1 : 0);
  if (start == query_.size()) return false;
  const bool is_parameter = query_[start] == '$' && !is_first_dialect_;
  const size_t quoted = quoted_size(start);
  const size_t text_at = start + (is_parameter || quoted > 0 ? 1 : 0);
  const size_t size =
      quoted > 0 ? quoted - 2 : std::max(word_size(text_at), is_parameter ? 0 : number_size(text_at));
  const size_t end = text_at + size + (quoted > 0 ? 1 : 0);
  const bool has_star_after = query_.substr(end).starts_with('*');
  if (size == 0 || (!has_star_before && !has_star_after)) return false;
  TokenKind kind = has_star_before ? TokenKind::kSuffix : TokenKind::kPrefix;
  if (has_star_before && has_star_after) kind = TokenKind::kInfix;
  emit(kind, text_at, size, end + (has_star_after ? 1 : 0));
  next_.names_parameter = is_parameter;
  return true;
}

// The longest token wins, and a number wins over a word of the same size.
bool QueryLexer::scan_token() {
  if (const size_t quoted = query_.substr(at_).starts_with("w'") ? quoted_size(at_ + 1) : 0) {
    const size_t mark = query_[at_ + 2] == '$' && word_size(at_ + 3) + 3 == quoted ? 1 : 0;
    emit(TokenKind::kPattern, at_ + 2 + mark, quoted - 2 - mark, at_ + 1 + quoted);
    next_.names_parameter = mark > 0;
    return true;
  }
  if (scan_affix()) return true;
  if (const size_t quoted = quoted_size(at_))
    return emit(TokenKind::kQuoted, at_ + 1, quoted - 2, at_ + quoted);
  if (const size_t name = query_[at_] == '@' || query_[at_] == '$' ? word_size(at_ + 1) : 0)
    return emit(query_[at_] == '@' ? TokenKind::kField : TokenKind::kParameter, at_ + 1, name,
                at_ + 1 + name);
  const size_t word = word_size(at_);
  const size_t number = number_size(at_);
  if (const size_t size = std::max(word, number))
    return emit(number >= word ? TokenKind::kNumber : TokenKind::kWord, at_, size, at_ + size);
  const size_t symbol = symbol_size(at_);
  return symbol > 0 && emit(TokenKind::kSymbol, at_, symbol, at_ + symbol);
}

}  // namespace rk::search
