// The parts of the query language that do not nest: words, tags, ranges, vector clauses and attributes.
#pragma once

#include "features/search/query/lexer.hpp"
#include "features/search/query/node.hpp"
#include "features/search/query/options.hpp"

namespace rk::search {

// These two are also for FT.SEARCH's FILTER and GEOFILTER. The first takes "(" before a bound that is
// excluded.
Result<NumberRange> parse_range(std::string_view min, std::string_view max);
Result<Circle> make_circle(geo::Point center, double radius, std::string_view unit);

class ClauseParser {
 public:
  ClauseParser(const Definition& definition, const QueryOptions& options, QueryLexer& lexer)
      : definition_(definition), options_(options), lexer_(lexer) {}

  bool is_stop_word(const QueryToken& token) const;
  // A word, number, parameter, affix or pattern of text.
  Result<Node> parse_word();
  Result<Node> parse_phrase();
  Result<Node> parse_fuzzy_word();

  // Dialect 1 takes a field that is unknown or of another type for one that matches nothing, and gets null.
  Result<const Field*> find_field(const QueryToken& name, FieldType type) const;
  // These three begin just after the field's name and any colon.
  Result<Node> parse_tags(const QueryToken& name);
  Result<Node> parse_brackets(const QueryToken& name);
  Result<Node> parse_comparison(const QueryToken& name);
  // After `ismissing`.
  Result<Node> parse_missing();
  // These two begin after the arrow.
  Result<Node> parse_nearest();
  Status parse_attributes(Node& node);

 private:
  struct Bound {
    double value;
    bool is_excluded;
  };

  bool is_first_dialect() const { return options_.dialect == 1; }
  Result<std::string_view> text_of(const QueryToken& token);
  Result<std::string_view> take_value();
  Result<Node> make_leaf(const QueryToken& token, bool folds_case);
  Result<Node> parse_tag(bool folds_case);
  Result<Bound> parse_bound(std::string_view side);
  Result<Node> parse_circle(const QueryToken& name, geo::Point center);
  Result<Node> parse_within(const QueryToken& name);
  Status parse_vector(VectorClause& clause);
  Status apply_attribute(Node& node, std::string_view name, std::string_view value) const;

  const Definition& definition_;
  const QueryOptions& options_;
  QueryLexer& lexer_;
  size_t parameter_bytes_ = 0;  // Each use is a copy.
};

}  // namespace rk::search
