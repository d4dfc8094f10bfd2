#include "features/search/query/clause_parser.hpp"

#include <cmath>

#include "features/search/query/parser.hpp"
#include "features/search/text/folding.hpp"
#include "features/search/text/tokenizer.hpp"
#include "types/geo/commands.hpp"

namespace rk::search {
namespace {

using Token = QueryToken::Kind;

bool is_plain_term(const QueryToken& token) {
  return token.kind == Token::kWord || token.kind == Token::kNumber || token.kind == Token::kParameter;
}

Node::Kind node_kind_for(Token kind) {
  if (kind == Token::kPrefix) return Node::Kind::kPrefix;
  if (kind == Token::kSuffix) return Node::Kind::kSuffix;
  if (kind == Token::kInfix) return Node::Kind::kInfix;
  return kind == Token::kPattern ? Node::Kind::kPattern : Node::Kind::kWord;
}

Status error_at(const QueryToken& token, std::string_view problem) {
  return fail("SEARCH_SYNTAX {} at offset {} near {}", problem, token.offset, unescaped(token.text));
}

Status bad_numeric_parameter(std::string_view name, std::string_view value) {
  return fail("SEARCH_NUMERIC_VALUE_INVALID Invalid numeric value ({}) for parameter `{}`", value, name);
}

Result<Node> range_node(const Field* field, NumberRange range) {
  if (field == nullptr) return Node{};
  if (range.min > range.max) {
    return fail("SEARCH_SYNTAX Invalid numeric range (min > max): @{}:[{:f} {:f}]", field->name, range.min,
                range.max);
  }
  return Node{.kind = Node::Kind::kRange, .field = field, .range = range};
}

std::optional<bool> to_truth(std::string_view text) {
  if (equals_ignoring_case(text, "true") || text == "1") return true;
  if (equals_ignoring_case(text, "false") || text == "0") return false;
  return std::nullopt;
}

}  // namespace

Result<NumberRange> parse_range(std::string_view min, std::string_view max) {
  NumberRange range{.excludes_min = min.starts_with('('), .excludes_max = max.starts_with('(')};
  const std::optional<double> low = to_double(min.substr(range.excludes_min ? 1 : 0));
  const std::optional<double> high = to_double(max.substr(range.excludes_max ? 1 : 0));
  if (!low) return fail("SEARCH_PARSE_ARGS Bad lower range: {}", min);
  if (!high) return fail("SEARCH_PARSE_ARGS Bad upper range: {}", max);
  range.min = *low;
  range.max = *high;
  return range;
}

Result<Circle> make_circle(geo::Point center, double radius, std::string_view unit) {
  static constexpr Error kBadUnit{"SEARCH_SYNTAX Invalid GeoFilter unit"};
  static constexpr Error kBadCenter{"SEARCH_SYNTAX Invalid GeoFilter lat/lon"};
  static constexpr Error kBadRadius{"SEARCH_SYNTAX Invalid GeoFilter radius"};
  Args args({&unit, 1});
  Result<double> meters_per_unit = take_meters_per_unit(args);
  if (!meters_per_unit.ok()) return kBadUnit;
  if (std::abs(center.longitude) > 180 || std::abs(center.latitude) > 90) return kBadCenter;
  if (radius <= 0) return kBadRadius;
  return Circle{center, radius, unit, *meters_per_unit};
}

bool ClauseParser::is_stop_word(const QueryToken& token) const {
  return token.kind == Token::kWord && options_.drops_stop_words &&
         definition_.stop_words().contains(folded(token.text));
}

Result<std::string_view> ClauseParser::text_of(const QueryToken& token) {
  if (token.kind != Token::kParameter && !token.names_parameter) return token.text;
  if (is_first_dialect()) return error_at(token, "Syntax error");
  const std::string_view value = RK_TRY(options_.parameter(token.text));
  parameter_bytes_ += value.size();
  if (parameter_bytes_ <= kLongestQuery) return value;
  return fail("SEARCH_LIMIT_OVER A query's parameters may stand for at most {} bytes of text", kLongestQuery);
}

Result<std::string_view> ClauseParser::take_value() {
  if (!is_plain_term(lexer_.next()) && lexer_.next().kind != Token::kQuoted) return lexer_.syntax_error();
  return text_of(lexer_.take());
}

Result<Node> ClauseParser::make_leaf(const QueryToken& token, bool folds_case) {
  const std::string_view written = RK_TRY(text_of(token));
  // A pattern keeps its backslashes, which tell * and ? from themselves.
  std::string text = token.kind == Token::kPattern ? std::string(written) : unescaped(written);
  if (folds_case) text = folded(text);
  return Node{.kind = node_kind_for(token.kind), .text = std::move(text), .offset = token.offset};
}

Result<Node> ClauseParser::parse_word() {
  constexpr bool kFoldsCase = true;
  const QueryToken token = lexer_.take();
  Node node = RK_TRY(make_leaf(token, kFoldsCase));
  node.is_verbatim = token.kind == Token::kNumber && !is_first_dialect();
  return node;
}

Result<Node> ClauseParser::parse_phrase() {
  Node phrase{.kind = Node::Kind::kPhrase};
  const auto add = [&phrase](std::string word, size_t offset) {
    phrase.children.push_back(
        {.kind = Node::Kind::kWord, .text = std::move(word), .offset = offset, .is_verbatim = true});
  };
  if (lexer_.take("\"")) {
    do {
      if (!is_plain_term(lexer_.next()) || is_stop_word(lexer_.next())) return lexer_.syntax_error();
      const Node word = RK_TRY(parse_word());
      add(word.text, word.offset);
    } while (!lexer_.take("\"") && phrase.children.size() <= kMostQueryClauses);
    if (phrase.children.size() == 1) return std::move(phrase.children[0]);
    return phrase;
  }
  const QueryToken token = lexer_.take();
  if (token.text.empty()) return Node{.kind = Node::Kind::kWord, .offset = token.offset, .is_verbatim = true};
  // Stop words have no position in a document, so they must have none here.
  Tokenizer words(token.text, options_.language.value_or(definition_.language), definition_.stop_words());
  while (words.next() && phrase.children.size() <= kMostQueryClauses)
    add(std::string(words.word()), token.offset + 1 + (words.written().data() - token.text.data()));
  return phrase;
}

Result<Node> ClauseParser::parse_fuzzy_word() {
  constexpr int kMostEdits = 3;
  int edits = 0;
  while (edits < kMostEdits && lexer_.take("%")) ++edits;
  if (!is_plain_term(lexer_.next())) return lexer_.syntax_error();
  Node node = RK_TRY(parse_word());
  node.kind = Node::Kind::kFuzzy;
  node.most_edits = edits;
  for (; edits > 0; --edits) RK_TRY(lexer_.expect("%"));
  return node;
}

Result<const Field*> ClauseParser::find_field(const QueryToken& name, FieldType type) const {
  const Field* field = definition_.find_field(unescaped(name.text));
  if (field != nullptr && field->type == type) return field;
  if (is_first_dialect()) return nullptr;
  if (field == nullptr) return error_at(name, "Unknown field");
  return error_at(name, fmt::format("Expected a {} field", kFieldTypeNames[static_cast<size_t>(type)]));
}

// Several words make one tag, with a space between each two.
Result<Node> ClauseParser::parse_tag(bool folds_case) {
  const auto is_part = [](const QueryToken& token) {
    return is_plain_term(token) || token.kind == Token::kQuoted;
  };
  if (lexer_.next().is_affix()) return make_leaf(lexer_.take(), folds_case);
  if (!is_part(lexer_.next())) return lexer_.syntax_error();
  const QueryToken first = lexer_.take();
  Node tag = RK_TRY(make_leaf(first, folds_case));
  while (is_part(lexer_.next())) tag.text += ' ' + RK_TRY(make_leaf(lexer_.take(), folds_case)).text;
  return tag;
}

Result<Node> ClauseParser::parse_tags(const QueryToken& name) {
  Node node{.kind = Node::Kind::kTags, .field = RK_TRY(find_field(name, FieldType::kTag))};
  RK_TRY(lexer_.expect("{"));
  const bool folds_case = node.field == nullptr || !node.field->is_case_sensitive;
  do {
    node.children.push_back(RK_TRY(parse_tag(folds_case)));
  } while (node.children.size() <= kMostQueryClauses && lexer_.take("|"));
  if (node.children.size() <= kMostQueryClauses) RK_TRY(lexer_.expect("}"));
  return node.field != nullptr ? std::move(node) : Node{};
}

Result<ClauseParser::Bound> ClauseParser::parse_bound(std::string_view side) {
  const bool is_excluded = lexer_.take("(");
  double sign = 1;
  while (lexer_.take("-")) sign = -sign;
  if (lexer_.next().kind != Token::kNumber && lexer_.next().kind != Token::kParameter)
    return lexer_.syntax_error();
  const std::string_view text = RK_TRY(take_value());
  const std::optional<double> value = to_double(text.substr(text.starts_with('(') ? 1 : 0));
  if (!value) return fail("SEARCH_PARSE_ARGS Bad {} range: {}", side, text);
  return Bound{sign * *value, is_excluded || text.starts_with('(')};
}

Result<Node> ClauseParser::parse_brackets(const QueryToken& name) {
  static constexpr Error kNoGeoshapes{"SEARCH_QUERY_BAD redkite cannot search GEOSHAPE fields"};
  RK_TRY(lexer_.expect("["));
  if (!is_first_dialect() && lexer_.take_keyword("VECTOR_RANGE")) return parse_within(name);
  for (const std::string_view relation : {"WITHIN", "CONTAINS", "INTERSECTS", "DISJOINT"}) {
    if (is_first_dialect() || !lexer_.take_keyword(relation)) continue;
    RK_TRY(find_field(name, FieldType::kGeoshape));
    return kNoGeoshapes;
  }
  const Bound first = RK_TRY(parse_bound("lower"));
  const bool is_single = !is_first_dialect() && !first.is_excluded && lexer_.next().is("]");
  const Bound second = is_single ? first : RK_TRY(parse_bound("upper"));
  if (!lexer_.take("]")) return parse_circle(name, {first.value, second.value});
  return range_node(RK_TRY(find_field(name, FieldType::kNumeric)),
                    {first.value, second.value, first.is_excluded, second.is_excluded});
}

Result<Node> ClauseParser::parse_circle(const QueryToken& name, geo::Point center) {
  const double radius = RK_TRY(parse_bound("radius")).value;
  const std::string_view unit = RK_TRY(take_value());
  RK_TRY(lexer_.expect("]"));
  const Field* field = RK_TRY(find_field(name, FieldType::kGeo));
  if (field == nullptr) return Node{};
  return Node{
      .kind = Node::Kind::kCircle, .field = field, .circle = RK_TRY(make_circle(center, radius, unit))};
}

Result<Node> ClauseParser::parse_comparison(const QueryToken& name) {
  const std::string_view relation = lexer_.take().text;
  if (lexer_.next().is("(")) return lexer_.syntax_error();
  const double value = RK_TRY(parse_bound("lower")).value;
  NumberRange range{value, value, relation == ">", relation == "<"};
  if (relation[0] == '>') range.max = HUGE_VAL;
  if (relation[0] == '<') range.min = -HUGE_VAL;
  Node node = RK_TRY(range_node(RK_TRY(find_field(name, FieldType::kNumeric)), range));
  if (relation != "!=") return node;
  return Node{.kind = Node::Kind::kNot, .children = {std::move(node)}};
}

Result<Node> ClauseParser::parse_missing() {
  RK_TRY(lexer_.expect("("));
  if (lexer_.next().kind != Token::kField) return lexer_.syntax_error();
  const QueryToken name = lexer_.take();
  RK_TRY(lexer_.expect(")"));
  const Field* field = definition_.find_field(unescaped(name.text));
  if (field == nullptr) return error_at(name, "Unknown field");
  if (!field->indexes_missing)
    return error_at(name, "'ismissing' requires defining the field with 'INDEXMISSING'");
  return Node{.kind = Node::Kind::kMissing, .field = field};
}

Status ClauseParser::parse_vector(VectorClause& clause) {
  if (lexer_.next().kind != Token::kParameter) return lexer_.syntax_error();
  clause.parameter = lexer_.take().text;
  clause.vector = RK_TRY(options_.parameter(clause.parameter));
  return kOk;
}

// @field:[VECTOR_RANGE radius $vector]
Result<Node> ClauseParser::parse_within(const QueryToken& name) {
  Node node{.kind = Node::Kind::kWithin, .field = RK_TRY(find_field(name, FieldType::kVector))};
  const QueryToken radius = lexer_.next();
  if (radius.kind != Token::kNumber && radius.kind != Token::kParameter) return lexer_.syntax_error();
  const std::string_view text = RK_TRY(take_value());
  if (!to_double(text)) return bad_numeric_parameter(radius.text, text);
  node.clause.radius = *to_double(text);
  RK_TRY(parse_vector(node.clause));
  RK_TRY(lexer_.expect("]"));
  return node;
}

// [KNN count @field $vector [name value ...] [AS name]]
Result<Node> ClauseParser::parse_nearest() {
  RK_TRY(lexer_.expect("["));
  const QueryToken command = lexer_.next();
  if (command.kind != Token::kWord) return lexer_.syntax_error();
  if (!lexer_.take_keyword("KNN"))
    return error_at(command, "Syntax error: Expecting Vector Similarity command");
  Node node{.kind = Node::Kind::kNearest};
  const QueryToken count = lexer_.next();
  if (count.kind != Token::kParameter && to_integer(count.text).value_or(-1) < 0)
    return lexer_.syntax_error();
  const std::string_view count_text = RK_TRY(take_value());
  if (to_integer(count_text).value_or(-1) < 0) return bad_numeric_parameter(count.text, count_text);
  node.clause.count = *to_integer(count_text);
  if (lexer_.next().kind != Token::kField) return lexer_.syntax_error();
  node.field = RK_TRY(find_field(lexer_.take(), FieldType::kVector));
  RK_TRY(parse_vector(node.clause));
  while (node.clause.distance_name.empty() && lexer_.next().kind == Token::kWord) {
    if (lexer_.take_keyword("AS")) {
      node.clause.distance_name = unescaped(RK_TRY(take_value()));
    } else {
      const std::string_view attribute = lexer_.take().text;
      node.clause.attributes.emplace_back(attribute, RK_TRY(take_value()));
    }
  }
  RK_TRY(lexer_.expect("]"));
  return node;
}

// { $name: value; ... }
Status ClauseParser::parse_attributes(Node& node) {
  RK_TRY(lexer_.expect("{"));
  while (lexer_.next().kind == Token::kParameter) {
    const std::string_view name = lexer_.take().text;
    RK_TRY(lexer_.expect(":"));
    RK_TRY(apply_attribute(node, name, RK_TRY(take_value())));
    if (!lexer_.take(";")) break;
  }
  return lexer_.expect("}");
}

Status ClauseParser::apply_attribute(Node& node, std::string_view name, std::string_view value) const {
  static constexpr Error kNoPhonetics{"SEARCH_QUERY_BAD field does not support phonetics"};
  const std::string known = lowercase(name);
  const bool is_vector = node.kind == Node::Kind::kNearest || node.kind == Node::Kind::kWithin;
  const auto invalid = [&] { return fail("SEARCH_SYNTAX Invalid value ({}) for `{}`", value, name); };
  if (known == "weight") {
    node.weight = to_double(value).value_or(-1);
    if (node.weight < 0 || std::isinf(node.weight)) return invalid();
  } else if (known == "slop") {
    node.slop = to_integer(value).value_or(-2);
    if (*node.slop < -1) return invalid();
  } else if (known == "inorder") {
    node.is_in_order = to_truth(value);
    if (!node.is_in_order) return invalid();
  } else if (known == "phonetic") {
    return to_truth(value) ? kNoPhonetics : invalid();
  } else if (is_vector && known == "yield_distance_as") {
    if (!node.clause.distance_name.empty()) {
      return fail("SEARCH_FIELD_DUP Distance field was specified twice for vector query: {} and {}",
                  node.clause.distance_name, value);
    }
    node.clause.distance_name = unescaped(value);
  } else if (is_vector && known == "shard_k_ratio") {
    // It divides the work among shards, and there is only one.
    if (const double ratio = to_double(value).value_or(0); ratio <= 0 || ratio > 1) return invalid();
  } else if (is_vector && (known == "ef_runtime" || known == "epsilon" || known == "hybrid_policy" ||
                           known == "batch_size")) {
    node.clause.attributes.emplace_back(name, value);
  } else {
    return fail("SEARCH_OPTION_INVALID Invalid attribute {}", name);
  }
  return kOk;
}

}  // namespace rk::search
