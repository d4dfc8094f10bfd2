#include "features/search/schema/definition_parser.hpp"

#include <cmath>

#include "features/search/arguments.hpp"
#include "features/search/expression/expression.hpp"

namespace rk::search {
namespace {

Status check_lacking(Lacking lacking, std::string_view feature) {
  if (lacking == Lacking::kTolerate) return kOk;
  return fail("SEARCH_PARSE_ARGS redkite does not have {}", feature);
}

// Returns whether the next word was one of the options that text and tags share.
bool take_string_option(Field& field, Args& args) {
  if (args.take("WITHSUFFIXTRIE")) return field.has_suffix_trie = true;
  if (args.take("INDEXEMPTY")) return field.indexes_empty = true;
  if (args.take("INDEXMISSING")) return field.indexes_missing = true;
  return false;
}

Status parse_text_options(Field& field, Args& args, Lacking lacking) {
  while (true) {
    if (args.take("NOSTEM")) {
      field.is_stemmed = false;
    } else if (args.take("WEIGHT")) {
      field.weight = RK_TRY(take_double_for("weight", args));
    } else if (args.take("PHONETIC")) {
      RK_TRY(take_word_for("PHONETIC", args));
      RK_TRY(check_lacking(lacking, "phonetic matching"));
      field.is_phonetic = true;
    } else if (!take_string_option(field, args)) {
      return kOk;
    }
  }
}

Status parse_tag_options(Field& field, Args& args) {
  while (true) {
    if (args.take("SEPARATOR")) {
      const std::string_view separator = RK_TRY(take_word_for("SEPARATOR", args));
      if (separator.size() != 1)
        return fail("SEARCH_PARSE_ARGS Tag separator must be a single character. Got `{}`", separator);
      field.separator = separator[0];
    } else if (args.take("CASESENSITIVE")) {
      field.is_case_sensitive = true;
    } else if (!take_string_option(field, args)) {
      return kOk;
    }
  }
}

class VectorOptionsParser {
 public:
  VectorOptionsParser(VectorOptions& options, Args& args) : options_(options), args_(args) {}

  Status parse(Lacking lacking) {
    constexpr std::string_view kAlgorithms[] = {"FLAT", "HNSW", "SVS-VAMANA"};
    algorithm_ = kAlgorithms[RK_TRY(take_choice_for("vector similarity algorithm", args_, kAlgorithms))];
    if (is_svs()) RK_TRY(check_lacking(lacking, "SVS-VAMANA indexes; use HNSW"));
    if (algorithm_ != "FLAT") options_.graph.emplace();
    const int64_t count = RK_TRY(take_integer_for("vector similarity number of parameters", args_));
    if (count % 2 != 0) {
      return fail(
          "SEARCH_PARSE_ARGS Bad number of arguments for vector similarity index: got {} but expected even "
          "number as algorithm parameters (should be submitted as named arguments)",
          count);
    }
    for (int64_t taken = 0; taken < count; taken += 2) {
      if (!args_.more()) return fail("SEARCH_PARSE_ARGS Expected {} parameters but got {}", count, taken);
      RK_TRY(parse_pair());
    }
    for (const std::string_view name : {"TYPE", "DIM", "DISTANCE_METRIC"}) {
      if (std::ranges::count(given_, name) > 0) continue;
      return fail(
          "SEARCH_PARSE_ARGS Missing mandatory parameter: cannot create {} index without specifying {} "
          "argument",
          algorithm_, name);
    }
    return kOk;
  }

 private:
  bool is_svs() const { return algorithm_ == "SVS-VAMANA"; }

  Status parse_pair() {
    const std::string_view written = args_.next();
    const std::string& name = given_.emplace_back(uppercase(written));
    const std::string option = fmt::format("vector similarity {} index `{}`", algorithm_, name);
    auto& graph = options_.graph;
    if (name == "TYPE") {
      options_.space.type =
          static_cast<vectors::ElementType>(RK_TRY(take_choice_for(option, args_, kElementNames)));
    } else if (name == "DIM") {
      options_.space.dimension = RK_TRY(take_integer_for(option, args_, 1, vectors::kMaxDimension));
    } else if (name == "DISTANCE_METRIC") {
      options_.space.metric =
          static_cast<vectors::Metric>(RK_TRY(take_choice_for(option, args_, kMetricNames)));
    } else if (name == "INITIAL_CAP" || (name == "BLOCK_SIZE" && !graph)) {
      RK_TRY(take_integer_for(option, args_));  // The index grows as it needs to.
    } else if (name == "M" && graph) {
      graph->m = RK_TRY(take_integer_for(option, args_, 1, vectors::GraphOptions::kMaxM));
    } else if (name == "EF_CONSTRUCTION" && graph) {
      graph->ef_construction = RK_TRY(take_integer_for(option, args_, 1, VectorOptions::kMostEfConstruction));
    } else if (name == "EF_RUNTIME" && graph) {
      graph->ef_runtime = RK_TRY(take_integer_for(option, args_, 1, UINT32_MAX));
    } else if (name == "EPSILON" && graph) {
      const double epsilon = RK_TRY(take_double_for(option, args_));
      if (epsilon > 0) graph->epsilon = epsilon;
    } else if (is_svs()) {
      RK_TRY(take_word_for(option, args_));
    } else {
      return fail("SEARCH_PARSE_ARGS Bad arguments for algorithm {}: {}", algorithm_, written);
    }
    return kOk;
  }

  VectorOptions& options_;
  Args& args_;
  std::string_view algorithm_;
  std::vector<std::string> given_;
};

Status parse_type_options(Field& field, Args& args, Lacking lacking) {
  switch (field.type) {
    case FieldType::kText:
      return parse_text_options(field, args, lacking);
    case FieldType::kTag:
      return parse_tag_options(field, args);
    case FieldType::kVector:
      RK_TRY(VectorOptionsParser(field.vector, args).parse(lacking));
      break;
    case FieldType::kGeoshape:
      RK_TRY(check_lacking(lacking, "GEOSHAPE fields"));
      field.is_spherical = args.take("SPHERICAL") || !args.take("FLAT");
      break;
    case FieldType::kNumeric:
    case FieldType::kGeo:
      break;
  }
  field.indexes_missing = args.take("INDEXMISSING");
  return kOk;
}

Result<Field> parse_field(Source source, Args& args, Lacking lacking) {
  static constexpr Error kNoAlias{"SEARCH_PARSE_ARGS AS requires an argument"};
  Field field;
  field.name = field.path = args.next();
  if (args.take("AS")) {
    if (!args.more()) return kNoAlias;
    field.name = args.next();
  }
  if (!args.more()) return fail("SEARCH_PARSE_ARGS Field `{}` does not have a type", field.name);
  Result<size_t> type = take_choice_for("type", args, kFieldTypeNames);
  if (!type.ok()) return fail("SEARCH_PARSE_ARGS Invalid field type for field `{}`", field.name);
  field.type = static_cast<FieldType>(*type);
  if (source == Source::kJson) field.separator = '\0';
  RK_TRY(parse_type_options(field, args, lacking));

  while (field.type != FieldType::kVector) {
    if (args.take("SORTABLE")) {
      field.is_sortable = true;
      field.sorts_as_written = args.take("UNF") || field.is_case_sensitive || source == Source::kJson ||
                               field.type == FieldType::kNumeric;
    } else if (args.take("NOINDEX")) {
      field.is_indexed = false;
    } else {
      break;
    }
  }
  if (field.indexes_missing && !field.is_indexed)
    return fail("SEARCH_PARSE_ARGS 'Field cannot be defined with both `NOINDEX` and `INDEXMISSING` `{}` '",
                field.name);
  return field;
}

// Returns whether the next word was an option that takes no value.
bool take_flag(Definition& definition, Args& args) {
  if (args.take("NOOFFSETS")) {
    definition.keeps_positions = definition.allows_highlights = false;
  } else if (args.take("NOHL")) {
    definition.allows_highlights = false;
  } else if (args.take("NOFIELDS")) {
    definition.keeps_fields = false;
  } else if (args.take("NOFREQS")) {
    definition.keeps_frequencies = false;
  } else if (args.take("MAXTEXTFIELDS")) {
    definition.has_wide_schema = true;
  } else if (args.take("SKIPINITIALSCAN")) {
    definition.skips_initial_scan = true;
  } else {
    return args.take("ASYNC");
  }
  return true;
}

Status parse_index_option(Definition& definition, Args& args) {
  static constexpr Error kBadLanguage{"SEARCH_ADD_ARGS Invalid language"};
  static constexpr Error kBadScore{"SEARCH_ADD_ARGS Invalid score"};
  static constexpr Error kBadIndexAll{"SEARCH_ADD_ARGS Invalid argument for `INDEXALL`, use ENABLE/DISABLE"};
  if (args.take("ON")) {
    const std::string_view source = RK_TRY(take_word_for("ON", args));
    definition.source = equals_ignoring_case(source, "JSON") ? Source::kJson : Source::kHash;
    if (definition.source == Source::kHash && !equals_ignoring_case(source, "HASH"))
      return fail("SEARCH_ADD_ARGS Invalid rule type: {}", source);
  } else if (args.take("PREFIX")) {
    const Argv prefixes = RK_TRY(take_list_for("PREFIX", args));
    if (!prefixes.empty()) definition.prefixes.assign(prefixes.begin(), prefixes.end());
  } else if (args.take("FILTER")) {
    definition.filter = RK_TRY(take_word_for("FILTER", args));
    RK_TRY(expression::Expression::parse(*definition.filter));
  } else if (args.take("LANGUAGE")) {
    const std::optional<Language> language = find_language(RK_TRY(take_word_for("LANGUAGE", args)));
    if (!language) return kBadLanguage;
    definition.language = *language;
  } else if (args.take("SCORE")) {
    definition.score = to_double(RK_TRY(take_word_for("SCORE", args))).value_or(-1);
    if (definition.score < 0 || definition.score > 1) return kBadScore;
  } else if (args.take("LANGUAGE_FIELD")) {
    definition.language_field = RK_TRY(take_word_for("LANGUAGE_FIELD", args));
  } else if (args.take("SCORE_FIELD")) {
    definition.score_field = RK_TRY(take_word_for("SCORE_FIELD", args));
  } else if (args.take("PAYLOAD_FIELD")) {
    definition.payload_field = RK_TRY(take_word_for("PAYLOAD_FIELD", args));
  } else if (args.take("TEMPORARY")) {
    definition.idle_limit_ms = 1000 * RK_TRY(take_integer_for("TEMPORARY", args, 0, INT32_MAX));
  } else if (args.take("STOPWORDS")) {
    const Argv words = RK_TRY(take_list_for("STOPWORDS", args));
    if (words.size() > Definition::kMostStopWords)
      return fail("SEARCH_LIMIT_OVER An index may have at most {} stop words", Definition::kMostStopWords);
    definition.own_stop_words.emplace(words);
  } else if (args.take("INDEXALL")) {
    const std::string choice = uppercase(RK_TRY(take_word_for("INDEXALL", args)));
    if (choice != "ENABLE" && choice != "DISABLE") return kBadIndexAll;
    definition.indexes_all = choice == "ENABLE";
  } else if (!take_flag(definition, args)) {
    return fail("SEARCH_ARG_UNRECOGNIZED Unknown argument `{}`", args.next());
  }
  return kOk;
}

}  // namespace

Status parse_fields(Definition& definition, Args args, Lacking lacking) {
  static constexpr Error kNoFields{"SEARCH_PARSE_ARGS Fields arguments are missing"};
  if (!args.more()) return kNoFields;
  while (args.more()) RK_TRY(definition.add_field(RK_TRY(parse_field(definition.source, args, lacking))));
  return kOk;
}

Result<Definition> parse_definition(std::string_view name, Args args, Lacking lacking) {
  static constexpr Error kNoSchema{"SEARCH_PARSE_ARGS No schema found"};
  static constexpr Error kWideWithoutFields{"SEARCH_QUERY_BAD MAXTEXTFIELDS cannot be used with NOFIELDS"};
  Definition definition{.name = std::string(name)};
  while (!args.take("SCHEMA")) {
    if (!args.more()) return kNoSchema;
    RK_TRY(parse_index_option(definition, args));
  }
  if (definition.has_wide_schema && !definition.keeps_fields) return kWideWithoutFields;
  RK_TRY(parse_fields(definition, args, lacking));
  return definition;
}

}  // namespace rk::search
