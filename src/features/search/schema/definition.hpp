// What FT.CREATE says about an index: which keys it covers, and how it reads them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "features/search/text/language.hpp"
#include "features/search/text/stop_words.hpp"
#include "redkite/base/status.hpp"
#include "types/vector_index/vector_index.hpp"

namespace rk::search {

enum class Source : uint8_t { kHash, kJson };

enum class FieldType : uint8_t { kText, kNumeric, kGeo, kTag, kVector, kGeoshape };

struct VectorOptions {
  // Every write of a vector does work in proportion to it.
  static constexpr uint32_t kMostEfConstruction = 65536;

  vectors::Space space;
  std::optional<vectors::GraphOptions> graph;  // HNSW has one, and FLAT none.
  bool is_multi_valued = false;
};

struct Field {
  bool is_indexed_text() const { return type == FieldType::kText && is_indexed; }
  // Whether the index keeps its first value, so that sorting need not read the keys.
  bool has_column() const {
    return type == FieldType::kNumeric ||
           (is_sortable && (type == FieldType::kText || type == FieldType::kTag));
  }

  std::string name;  // As queries call it.
  std::string path;  // The field of a hash, or a path in a JSON document.
  FieldType type = FieldType::kText;

  bool is_sortable = false;
  bool sorts_as_written = false;  // UNF
  bool is_indexed = true;
  bool indexes_empty = false;
  bool indexes_missing = false;
  bool has_suffix_trie = false;  // Kept for Redis's sake: suffixes are found either way.

  // Text.
  double weight = 1;
  bool is_stemmed = true;
  bool is_phonetic = false;  // Only in a definition that came from Redis.
  uint8_t text_number = 0;   // Among the indexed text fields.
  // Tags.
  char separator = ',';  // Zero for none.
  bool is_case_sensitive = false;

  VectorOptions vector;
  bool is_spherical = true;  // Of a geoshape.
};

// Each is in the order of its enum.
inline constexpr std::string_view kFieldTypeNames[] = {"TEXT", "NUMERIC", "GEO", "TAG", "VECTOR", "GEOSHAPE"};
inline constexpr std::string_view kElementNames[] = {"FLOAT32", "FLOAT64", "BFLOAT16",
                                                     "FLOAT16", "INT8",    "UINT8"};
inline constexpr std::string_view kMetricNames[] = {"L2", "IP", "COSINE"};

// How the error of Definition::add_field begins if the name is taken.
inline constexpr std::string_view kDuplicateField = "SEARCH_QUERY_BAD Duplicate field in schema";

struct Definition {
  static constexpr size_t kMostFields = 1024;
  static constexpr size_t kMostTextFields = 128;
  static constexpr size_t kMostStopWords = 1024;

  // By the name that queries use, or null.
  const Field* find_field(std::string_view field_name) const;
  size_t number_of(const Field& field) const { return &field - fields.data(); }
  const StopWords& stop_words() const { return own_stop_words ? *own_stop_words : StopWords::english(); }
  // Checks a field against the others, and numbers it if it is text.
  Status add_field(Field field);

  std::string name;
  Source source = Source::kHash;
  std::vector<std::string> prefixes{""};
  std::optional<std::string> filter;
  std::vector<Field> fields;

  Language language = Language::kEnglish;
  double score = 1;
  std::optional<std::string> language_field;
  std::optional<std::string> score_field;
  std::optional<std::string> payload_field;
  std::optional<StopWords> own_stop_words;

  bool keeps_positions = true;    // Not NOOFFSETS.
  bool allows_highlights = true;  // Not NOHL.
  bool keeps_fields = true;       // Not NOFIELDS.
  bool keeps_frequencies = true;  // Not NOFREQS.
  bool has_wide_schema = false;   // MAXTEXTFIELDS
  bool indexes_all = false;       // INDEXALL, which is kept for Redis's sake.
  bool skips_initial_scan = false;
  std::optional<int64_t> idle_limit_ms;  // TEMPORARY
};

}  // namespace rk::search
