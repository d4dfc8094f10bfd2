// A query as a tree. The parser has checked it against the schema and filled in its parameters.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "features/search/schema/definition.hpp"
#include "types/geo/geohash.hpp"

namespace rk::search {

// By Field::text_number.
using TextFields = std::bitset<Definition::kMostTextFields>;

struct NumberRange {
  bool contains(double value) const {
    return (excludes_min ? value > min : value >= min) && (excludes_max ? value < max : value <= max);
  }

  double min = 0;
  double max = 0;
  bool excludes_min = false;
  bool excludes_max = false;
};

struct Circle {
  geo::Point center;
  double radius = 0;
  std::string_view unit;
  double meters_per_unit = 1;
};

struct VectorClause {
  std::string_view vector;     // As many bytes as the field's vectors have.
  std::string_view parameter;  // Its name, for FT.EXPLAIN.
  size_t count = 0;            // Of kNearest.
  double radius = 0;           // Of kWithin.
  std::string distance_name;   // Empty if the distance is not wanted.
  // As written: EF_RUNTIME, EPSILON, HYBRID_POLICY and BATCH_SIZE. They are checked when the query runs.
  std::vector<std::pair<std::string, std::string>> attributes;
};

struct Node {
  enum class Kind : uint8_t {
    kNothing,
    kEverything,
    // Of `text`. They are tags under kTags, and otherwise words.
    kWord,
    kPrefix,
    kSuffix,
    kInfix,
    kPattern,  // With * and ?.
    kFuzzy,
    // Of `children`.
    kAll,
    kPhrase,
    kAny,
    kNot,
    kOptional,
    // Of `field`.
    kTags,  // Any of the children.
    kRange,
    kCircle,
    kMissing,
    kNearest,  // Only at the root. Its one child, if it has any, is the filter.
    kWithin,
  };

  Kind kind = Kind::kNothing;
  std::vector<Node> children;
  const Field* field = nullptr;
  double weight = 1;

  std::string text;
  size_t offset = 0;         // Of the text in the query.
  bool is_verbatim = false;  // No stems or synonyms.
  int most_edits = 0;
  TextFields text_fields = TextFields().set();

  std::optional<int64_t> slop;
  std::optional<bool> is_in_order;

  NumberRange range;
  Circle circle;
  VectorClause clause;
};

struct Query {
  // What one clause after another yields its distances as.
  std::vector<std::string> distance_names() const;

  Node root;
};

}  // namespace rk::search
