// How clauses combine. The two grammars differ only in what binds tighter:
//
//   dialect 2 and later                     dialect 1
//   any      = all { "|" all }              all      = any { any }
//   all      = unary { unary }              any      = unary { "|" unary }
//   unary    = ("-" | "~") unary            unary    = ("-" | "~") all
//            | "@field:" unary                       | "@field:" any
//            | primary [attributes]                  | primary [attributes]
//
// In dialect 1 a run of plain words is one primary. A clause that has only stop words is left out, and is
// std::nullopt here.

#include "features/search/query/parser.hpp"

#include <algorithm>

#include "features/search/arguments.hpp"
#include "features/search/query/clause_parser.hpp"
#include "features/search/text/tokenizer.hpp"
#include "redkite/base/scope_exit.hpp"

namespace rk::search {
namespace {

using Clause = std::optional<Node>;

bool is_plain_group(const Node& node, Node::Kind kind) {
  return node.kind == kind && node.weight == 1 && !node.slop && !node.is_in_order && node.text_fields.all();
}

// Adds a clause to a group, which is made if there is none yet.
void join(Clause& left, Node::Kind kind, Clause right) {
  if (!right) return;
  if (!left) {
    left = std::move(right);
    return;
  }
  if (!is_plain_group(*left, kind)) {
    Node group{.kind = kind};
    group.children.push_back(std::move(*left));
    left = std::move(group);
  }
  left->children.push_back(std::move(*right));
}

void restrict_to(Node& node, const TextFields& fields) {
  node.text_fields &= fields;
  for (Node& child : node.children) restrict_to(child, fields);
}

void visit_nodes(const Node& node, FunctionRef<void(const Node&)> visit) {
  visit(node);
  for (const Node& child : node.children) visit_nodes(child, visit);
}

class QueryParser {
 public:
  QueryParser(const Definition& definition, std::string_view text, const QueryOptions& options)
      : definition_(definition),
        options_(options),
        lexer_(text, options.dialect),
        clauses_(definition, options, lexer_) {}

  Result<Node> parse() {
    if (lexer_.next().kind == QueryToken::Kind::kEnd) return Node{};
    Clause root = lexer_.take("*") ? Node{.kind = Node::Kind::kEverything} : RK_TRY(parse_expression());
    if (!is_first_dialect() && (is_after_arrow_ || lexer_.take("=>")))
      root = RK_TRY(parse_nearest(std::move(root)));
    if (lexer_.next().kind != QueryToken::Kind::kEnd || is_after_arrow_) return lexer_.syntax_error();
    return root ? std::move(*root) : Node{};
  }

 private:
  bool is_first_dialect() const { return options_.dialect == 1; }

  bool is_at_word() const {
    const QueryToken::Kind kind = lexer_.next().kind;
    return kind == QueryToken::Kind::kWord || kind == QueryToken::Kind::kNumber;
  }

  bool is_at_clause() const {
    const QueryToken& next = lexer_.next();
    if (is_after_arrow_ || next.kind == QueryToken::Kind::kEnd) return false;
    return next.kind != QueryToken::Kind::kSymbol || next.is("(") || next.is("-") || next.is("~") ||
           next.is("%") || next.is("\"");
  }

  Result<Clause> parse_nearest(Clause filter) {
    is_after_arrow_ = false;
    Node nearest = RK_TRY(clauses_.parse_nearest());
    if (lexer_.take("=>")) RK_TRY(clauses_.parse_attributes(nearest));
    if (nearest.clause.distance_name.empty())
      nearest.clause.distance_name = fmt::format("__{}_score", nearest.field->name);
    if (filter && filter->kind != Node::Kind::kEverything) nearest.children.push_back(std::move(*filter));
    return nearest;
  }

  Result<Clause> parse_expression() { return is_first_dialect() ? parse_all("") : parse_any(); }

  Result<Clause> parse_any() {
    Clause any;
    do {
      Clause next = RK_TRY(is_first_dialect() ? parse_unary() : parse_all(""));
      join_flatly(any, Node::Kind::kAny, std::move(next));
    } while (!is_after_arrow_ && lexer_.take("|"));
    return any;
  }

  // It ends before any of the symbols in `stops`.
  Result<Clause> parse_all(std::string_view stops) {
    const auto is_at_stop = [&] {
      return lexer_.next().kind == QueryToken::Kind::kSymbol && stops.find(lexer_.next().text) != stops.npos;
    };
    Clause all;
    do {
      Clause next = RK_TRY(is_first_dialect() ? parse_any() : parse_unary());
      join_flatly(all, Node::Kind::kAll, std::move(next));
    } while (is_at_clause() && !is_at_stop());
    return all;
  }

  // From dialect 2 on, brackets that change nothing leave no trace. That matters to SLOP and to some scorers.
  void join_flatly(Clause& left, Node::Kind kind, Clause right) const {
    const bool has_group = left && is_plain_group(*left, kind);
    if (is_first_dialect() || has_group || !left || !right || !is_plain_group(*right, kind))
      return join(left, kind, std::move(right));
    for (Node& child : right->children) join(left, kind, std::move(child));
  }

  Result<Clause> parse_unary() {
    const ScopeExit leave([this] { --depth_; });
    if (++depth_ > kDeepestQuery)
      return fail("SEARCH_LIMIT_OVER A query may nest at most {} deep", kDeepestQuery);
    RK_TRY(count_clauses(1));
    if (lexer_.take("-")) return parse_modified(Node::Kind::kNot, "-~\"");
    if (lexer_.take("~")) return parse_modified(Node::Kind::kOptional, "~\"");
    Clause clause =
        RK_TRY(lexer_.next().kind == QueryToken::Kind::kField ? parse_field_clause() : parse_primary());
    while (!is_after_arrow_ && lexer_.take("=>")) {
      is_after_arrow_ = lexer_.next().is("[");
      Node left_out;
      if (!is_after_arrow_) RK_TRY(clauses_.parse_attributes(clause ? *clause : left_out));
    }
    return clause;
  }

  // What follows "-", "~" or "@field:" from dialect 2 on. As in Redis, any affixes, fuzzy words, numbers and
  // parameters after it belong to it.
  Result<Clause> parse_operand() {
    const QueryToken& next = lexer_.next();
    Clause operand = RK_TRY(parse_unary());
    while (is_at_clause() && (next.is_affix() || next.is("%") || next.kind == QueryToken::Kind::kNumber ||
                              next.kind == QueryToken::Kind::kParameter))
      join(operand, Node::Kind::kAll, RK_TRY(parse_unary()));
    return operand;
  }

  Result<Clause> parse_modified(Node::Kind kind, std::string_view first_dialect_stops) {
    Clause operand = RK_TRY(is_first_dialect() ? parse_all(first_dialect_stops) : parse_operand());
    if (!operand) return operand;
    if (kind == Node::Kind::kNot && is_plain_group(*operand, kind)) return std::move(operand->children[0]);
    Node node{.kind = kind};
    node.children.push_back(std::move(*operand));
    return node;
  }

  Result<Clause> parse_primary() {
    if (lexer_.take("(")) {
      const bool is_everything = !is_first_dialect() && lexer_.take("*");
      Clause inner = is_everything ? Node{.kind = Node::Kind::kEverything} : RK_TRY(parse_expression());
      if (is_after_arrow_) return lexer_.syntax_error();
      RK_TRY(lexer_.expect(")"));
      return inner;
    }
    const QueryToken& next = lexer_.next();
    if (next.is("%")) return RK_TRY(clauses_.parse_fuzzy_word());
    if (next.is("\"") || next.kind == QueryToken::Kind::kQuoted) {
      Node phrase = RK_TRY(clauses_.parse_phrase());
      RK_TRY(count_clauses(phrase.children.size()));
      return phrase;
    }
    if (next.kind == QueryToken::Kind::kEnd || next.kind == QueryToken::Kind::kSymbol)
      return lexer_.syntax_error();
    if (!is_first_dialect() && lexer_.take_keyword("ismissing")) return RK_TRY(clauses_.parse_missing());
    const bool starts_run = is_first_dialect() && is_at_word();
    Clause words = RK_TRY(parse_word());
    while (starts_run && is_at_word()) {
      RK_TRY(count_clauses(1));
      join(words, Node::Kind::kAll, RK_TRY(parse_word()));
    }
    return words;
  }

  Result<Clause> parse_word() {
    if (clauses_.is_stop_word(lexer_.next())) {
      lexer_.take();
      return Clause();
    }
    Node word = RK_TRY(clauses_.parse_word());
    if (options_.language.value_or(definition_.language) != Language::kChinese) return word;
    // Documents in Chinese are indexed by character, so a word of several is a phrase.
    Node phrase{.kind = Node::Kind::kPhrase};
    for (Tokenizer parts(word.text, Language::kChinese, definition_.stop_words()); parts.next();) {
      RK_TRY(count_clauses(1));
      phrase.children.push_back(
          {.kind = Node::Kind::kWord, .text = std::string(parts.word()), .offset = word.offset});
    }
    const bool has_other_scripts = std::ranges::any_of(word.text, [](char byte) { return byte < 0; });
    return has_other_scripts && phrase.children.size() > 1 ? std::move(phrase) : std::move(word);
  }

  Result<Clause> parse_field_clause() {
    if (is_inside_field_ && !is_first_dialect()) return lexer_.syntax_error();
    std::vector<QueryToken> names{lexer_.take()};
    const QueryToken& next = lexer_.next();
    if (next.is("==") || next.is("!=") || next.is("<") || next.is("<=") || next.is(">") || next.is(">="))
      return RK_TRY(clauses_.parse_comparison(names[0]));
    while (lexer_.take("|")) {
      if (!is_at_word()) return lexer_.syntax_error();
      names.push_back(lexer_.take());
    }
    RK_TRY(lexer_.expect(":"));
    if (names.size() == 1 && next.is("[")) return RK_TRY(clauses_.parse_brackets(names[0]));
    if (names.size() > 1 || !next.is("{")) return parse_text_in(names);
    Node tags = RK_TRY(clauses_.parse_tags(names[0]));
    RK_TRY(count_clauses(tags.children.size()));
    return tags;
  }

  Result<Clause> parse_text_in(std::span<const QueryToken> names) {
    TextFields fields;
    for (const QueryToken& name : names) {
      const Field* field = RK_TRY(clauses_.find_field(name, FieldType::kText));
      if (field != nullptr && field->is_indexed) fields.set(field->text_number);
    }
    const bool was_inside_field = std::exchange(is_inside_field_, true);
    const ScopeExit leave([&] { is_inside_field_ = was_inside_field; });
    Clause text = RK_TRY(is_first_dialect() ? parse_any() : parse_operand());
    if (text) restrict_to(*text, fields);
    return text;
  }

  Status count_clauses(size_t more) {
    clause_count_ += more;
    if (clause_count_ <= kMostQueryClauses) return kOk;
    return fail("SEARCH_LIMIT_OVER A query may have at most {} clauses", kMostQueryClauses);
  }

  const Definition& definition_;
  const QueryOptions& options_;
  QueryLexer lexer_;
  ClauseParser clauses_;
  size_t depth_ = 0;
  size_t clause_count_ = 0;
  bool is_inside_field_ = false;
  bool is_after_arrow_ = false;  // The "=>" before a KNN clause has been taken, so the filter is complete.
};

Status check_distance_names(const Definition& definition, std::vector<std::string> names) {
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
    return duplicate_property(*twice);
  for (const std::string& name : names) {
    if (definition.find_field(name) != nullptr) return property_in_schema(name);
  }
  return kOk;
}

}  // namespace

std::vector<std::string> Query::distance_names() const {
  std::vector<std::string> names;
  visit_nodes(root, [&](const Node& node) {
    if (!node.clause.distance_name.empty()) names.push_back(node.clause.distance_name);
  });
  return names;
}

Result<Query> parse_query(const Definition& definition, std::string_view text, const QueryOptions& options) {
  if (text.size() > kLongestQuery)
    return fail("SEARCH_LIMIT_OVER A query may have at most {} bytes", kLongestQuery);
  Query query{RK_TRY(QueryParser(definition, text, options).parse())};
  RK_TRY(check_distance_names(definition, query.distance_names()));
  if (options.only_fields.empty()) return query;
  TextFields fields;
  for (const std::string_view name : options.only_fields) {
    const Field* field = definition.find_field(name);
    if (field != nullptr && field->is_indexed_text()) fields.set(field->text_number);
  }
  restrict_to(query.root, fields);
  return query;
}

}  // namespace rk::search
