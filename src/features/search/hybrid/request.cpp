#include "features/search/hybrid/request.hpp"

#include <algorithm>

#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"

namespace rk::search::hybrid {
namespace {

constexpr Error kBadSubqueryCount{"SEARCH_SYNTAX Invalid subqueries count: expected an unsigned integer"};
constexpr Error kNotTwoSubqueries{"SEARCH_PARSE_ARGS FT.HYBRID currently supports only two subqueries"};
constexpr Error kNoSearch{"SEARCH_SYNTAX SEARCH argument is required"};
constexpr Error kNoVsim{"SEARCH_SYNTAX VSIM argument is required"};
constexpr Error kNoVectorField{"SEARCH_SYNTAX Missing vector field name"};
constexpr Error kFieldLacksAt{"SEARCH_SYNTAX Missing @ prefix for vector field name"};
constexpr Error kNoVector{"SEARCH_SYNTAX Missing vector argument"};
constexpr Error kVectorIsNoParameter{
    "SEARCH_SYNTAX Invalid vector argument, expected a parameter name starting with $"};
constexpr Error kBadPairCount{"SEARCH_PARSE_ARGS Invalid argument count: expected an unsigned integer"};
constexpr Error kNoFilter{"SEARCH_PARSE_ARGS Missing argument count for FILTER"};
constexpr Error kBatchSizeWithoutBatches{
    "SEARCH_ADHOC_BATCH_SIZE_IRRELEVANT 'batch size' is irrelevant for the selected policy (Error parsing "
    "vector "
    "similarity parameters)"};
constexpr Error kOptionNeedsGraph{
    "SEARCH_OPTION_INVALID Invalid option (Error parsing vector similarity parameters)"};
constexpr Error kHasDialect{
    "SEARCH_PARSE_ARGS DIALECT is not supported in FT.HYBRID or any of its subqueries. Please check the "
    "documentation on search-default-dialect configuration."};
constexpr Error kSortsAndDoesNot{"SEARCH_PARSE_ARGS NOSORT is not allowed with SORTBY"};
constexpr Error kNoCursors{"SEARCH_PARSE_ARGS WITHCURSOR is not supported in FT.HYBRID"};

Status bad(std::string_view option, std::string_view problem) {
  return fail("SEARCH_PARSE_ARGS {}: {}", option, problem);
}

Status unknown_in(std::string_view clause, std::string_view word) {
  return fail("SEARCH_ARG_UNRECOGNIZED Unknown argument `{}` in {}", word, clause);
}

// Notices an option that is given twice.
class SeenOptions {
 public:
  bool has(std::string_view name) const {
    return std::any_of(names_.begin(), names_.end(),
                       [&](auto seen) { return equals_ignoring_case(seen, name); });
  }
  // Gives whether it is new.
  bool add(std::string_view name) {
    if (has(name)) return false;
    names_.push_back(name);
    return true;
  }

 private:
  std::vector<std::string_view> names_;
};

// [2] SEARCH query [SCORER scorer] [YIELD_SCORE_AS name] VSIM
Status parse_text_search(Request& request, Args& args) {
  if (!args.take("SEARCH")) {
    if (RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadSubqueryCount)) != 2)
      return kNotTwoSubqueries;
    if (!args.take("SEARCH")) return kNoSearch;
  }
  request.text_query = RK_TRY(take_word_for("SEARCH", args));
  while (!args.take("VSIM")) {
    if (!args.more()) return kNoVsim;
    if (args.take("SCORER")) {
      request.options.scorer = RK_TRY(parse_scorer(RK_TRY(take_word_for("SCORER", args))));
    } else if (args.take("YIELD_SCORE_AS")) {
      request.text_score_name = RK_TRY(take_word_for("YIELD_SCORE_AS", args));
    } else {
      return args.take("DIALECT") ? kHasDialect : unknown_in("SEARCH", args.next());
    }
  }
  return kOk;
}

Status parse_vector_option(VectorSearch& search, std::string_view clause, std::string_view name,
                           std::string_view value) {
  const int64_t integer = to_integer(value).value_or(-1);
  const double number = to_double(value).value_or(-1);
  bool is_valid = integer > 0;
  if (clause == "KNN" && name == "K") {
    search.count = integer;
  } else if (clause == "KNN" && name == "EF_RUNTIME") {
    search.attributes.emplace_back(name, value);
  } else if (clause == "KNN" && name == "SHARD_K_RATIO") {
    // It is about the shards of a cluster.
    if (number > 0 && number <= 1) return kOk;
    return fail(
        "SEARCH_QUERY_BAD Invalid shard k ratio value: Shard k ratio must be greater than 0 and at most 1 "
        "(got {})",
        value);
  } else if (clause == "RANGE" && name == "RADIUS") {
    search.radius = number;
    is_valid = number >= 0;
  } else if (clause == "RANGE" && name == "EPSILON") {
    search.attributes.emplace_back(name, value);
    is_valid = number > 0;
  } else {
    return unknown_in(clause, name);
  }
  return is_valid ? kOk : fail("SEARCH_SYNTAX Invalid {} value", name);
}

// count name value ...
Status parse_vector_options(VectorSearch& search, std::string_view clause, std::string_view required,
                            Args& args) {
  if (!args.more()) return kBadPairCount;
  const int64_t count = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadPairCount));
  if (count == 0 || count % 2 != 0) {
    return fail(
        "SEARCH_SYNTAX Invalid argument count: {} (must be a positive even number for key/value pairs)",
        count);
  }
  if (std::cmp_less(args.remaining(), count)) return bad(clause, kArgumentIsMissing);
  SeenOptions seen;
  for (Args pairs(args.next(count)); pairs.more();) {
    const std::string_view name = pairs.next();
    if (!seen.add(name)) return fail("SEARCH_PARAM_DUP Duplicate {} argument", uppercase(name));
    RK_TRY(parse_vector_option(search, clause, uppercase(name), pairs.next()));
  }
  if (!seen.has(required)) return fail("SEARCH_PARSE_ARGS Missing required argument {}", required);
  return kOk;
}

// query | count query [POLICY ADHOC | BATCHES] [BATCH_SIZE size]. The vector index picks its own policy.
Result<std::string_view> parse_vector_filter(Args& args) {
  if (!args.more()) return kNoFilter;
  if (!to_integer(args.rest()[0])) return args.next();
  Args words(RK_TRY(take_list_for("FILTER", args)));
  const std::string_view filter = RK_TRY(take_word_for("FILTER", words));
  bool is_ad_hoc = false;
  bool has_batch_size = false;
  while (words.more()) {
    if (words.take("POLICY")) {
      is_ad_hoc = words.take("ADHOC");
      if (!is_ad_hoc && !words.take("BATCHES")) return bad("POLICY", "Invalid value for argument");
    } else if (words.take("BATCH_SIZE")) {
      RK_TRY(take_integer_for("BATCH_SIZE", words, 1));
      has_batch_size = true;
    } else {
      return bad(words.next(), "Unknown argument");
    }
  }
  if (is_ad_hoc && has_batch_size) return kBatchSizeWithoutBatches;
  return filter;
}

// @field $parameter [KNN ... | RANGE ...] [FILTER ...] [YIELD_SCORE_AS name]
Result<VectorSearch> parse_vector_search(const Definition& definition, Args& args) {
  if (!args.more()) return kNoVectorField;
  const std::string_view name = args.next();
  if (!name.starts_with('@')) return kFieldLacksAt;
  if (!args.more()) return kNoVector;
  const std::string_view vector = args.next();
  if (!vector.starts_with('$')) return kVectorIsNoParameter;

  VectorSearch search{definition.find_field(name.substr(1)), vector.substr(1)};
  if (args.take("KNN")) {
    RK_TRY(parse_vector_options(search, "KNN", "K", args));
  } else if (args.take("RANGE")) {
    RK_TRY(parse_vector_options(search, "RANGE", "RADIUS", args));
  }
  if (args.take("FILTER")) search.filter = RK_TRY(parse_vector_filter(args));
  if (args.take("YIELD_SCORE_AS")) search.score_name = RK_TRY(take_word_for("YIELD_SCORE_AS", args));

  if (search.field == nullptr) return fail("SEARCH_SYNTAX Unknown field `{}`", name.substr(1));
  if (search.field->type != FieldType::kVector)
    return fail("SEARCH_SYNTAX Expected a VECTOR field `{}`", name.substr(1));
  if (!search.attributes.empty() && !search.field->vector.graph) return kOptionNeedsGraph;
  return search;
}

Result<double> parse_number_for(std::string_view option, std::string_view text) {
  if (const auto number = to_double(text)) return *number;
  return bad(option, kArgumentIsMalformed);
}

Status parse_fusion_option(Fusion& fusion, Args& pairs) {
  const bool is_linear = fusion.method == Fusion::Method::kLinear;
  if (pairs.take("WINDOW")) {
    const auto window = to_integer(pairs.next());
    if (window < 1) return bad("WINDOW", window ? "Value below minimum" : kArgumentIsMalformed);
    fusion.window = *window;
  } else if (pairs.take("YIELD_SCORE_AS")) {
    fusion.score_name = pairs.next();
  } else if (!is_linear && pairs.take("CONSTANT")) {
    fusion.constant = RK_TRY(parse_number_for("CONSTANT", pairs.next()));
  } else if (is_linear && pairs.take("ALPHA")) {
    fusion.text_weight = RK_TRY(parse_number_for("ALPHA", pairs.next()));
  } else if (is_linear && pairs.take("BETA")) {
    fusion.vector_weight = RK_TRY(parse_number_for("BETA", pairs.next()));
  } else {
    return bad(pairs.next(), "Unknown argument");
  }
  return kOk;
}

// <RRF | LINEAR> count name value ...
Result<Fusion> parse_fusion(Args& args) {
  const bool is_linear = args.take("LINEAR");
  if (!is_linear && !args.take("RRF")) return bad("COMBINE", "Invalid value for argument");
  const std::string_view method = is_linear ? "LINEAR" : "RRF";
  const int64_t count = args.more() ? to_integer(args.next()).value_or(-1) : -1;
  if (count < 0)
    return fail("SEARCH_PARSE_ARGS Invalid {} argument count, error: {}", method, kArgumentIsMalformed);
  if (count == 0) {
    return fail(
        "SEARCH_PARSE_ARGS Explicitly specifying {} requires at least one argument, argument count must be "
        "positive",
        method);
  }
  if (count % 2 != 0) {
    return fail(
        "SEARCH_PARSE_ARGS {} expects pairs of key value arguments, argument count must be an even number",
        method);
  }
  if (std::cmp_less(args.remaining(), count)) {
    return fail("SEARCH_SYNTAX Not enough arguments in {}, specified {} but provided only {}", method, count,
                args.remaining());
  }
  Fusion fusion{is_linear ? Fusion::Method::kLinear : Fusion::Method::kReciprocalRank};
  SeenOptions seen;
  for (Args pairs(args.next(count)); pairs.more();) {
    if (!seen.add(pairs.rest()[0])) return bad(uppercase(pairs.next()), "Argument specified multiple times");
    RK_TRY(parse_fusion_option(fusion, pairs));
  }
  if (seen.has("ALPHA") != seen.has("BETA")) {
    return fail("SEARCH_SYNTAX Missing value for {}", seen.has("ALPHA") ? "BETA" : "ALPHA");
  }
  return fusion;
}

// Unlike FT.AGGREGATE's, its names need their @.
Status parse_prefixed_load(aggregate::Clauses& loads, Args& args) {
  const Argv words = args.rest();
  if (words[0] == "0") return bad_arguments_for("LOAD", "Expected number of fields or `*`");
  RK_TRY(loads.parse_load(args));
  for (Args sources(words.subspan(1, words.size() - args.remaining() - 1)); sources.more();) {
    const std::string_view source = sources.next();
    if (!source.starts_with('@') && !source.starts_with('$')) {
      return fail(
          "SEARCH_PARSE_ARGS Missing prefix: name requires '@' prefix, JSON path require '$' prefix, got: {} "
          "in LOAD",
          source);
    }
    if (sources.take("AS")) sources.next();
  }
  return kOk;
}

// Reads what follows the two searches.
class TailParser {
 public:
  TailParser(Request& request, Args& args, size_t most_rows)
      : request_(request), args_(args), most_rows_(most_rows) {}

  Status parse() {
    while (args_.more()) RK_TRY(parse_next());
    if (seen_.has("NOSORT") && seen_.has("SORTBY")) return kSortsAndDoesNot;
    auto& list = request_.clauses.list;
    list.insert(list.begin(), loads_.list.begin(), loads_.list.end());
    auto& count = request_.clauses.arrangement().count;
    if (!count) count = aggregate::kDefaultRowCount;
    return kOk;
  }

 private:
  Status parse_next() {
    constexpr std::string_view kWithValues[] = {"LOAD",    "APPLY", "FILTER", "GROUPBY", "SORTBY",
                                                "COMBINE", "LIMIT", "FORMAT", "PARAMS",  "TIMEOUT"};
    const std::string name = uppercase(args_.rest()[0]);
    if (name == "DIALECT") return kHasDialect;
    if (name == "WITHCURSOR") return kNoCursors;
    if (name != "LOAD" && name != "APPLY" && !seen_.add(args_.rest()[0])) {
      return bad(name, "Argument specified multiple times");
    }
    if (args_.take("NOSORT")) return kOk;
    if (std::count(std::begin(kWithValues), std::end(kWithValues), name) == 0)
      return bad(args_.next(), "Unknown argument");
    if (args_.remaining() == 1) return bad(name, kArgumentIsMissing);
    if (name == "TIMEOUT" && !to_integer(args_.rest()[1])) return bad(name, kArgumentIsMalformed);
    if (name == "TIMEOUT" || name == "PARAMS") return request_.options.take_option(args_).status();
    args_.next();
    return parse_values_of(name);
  }

  Status parse_values_of(std::string_view name) {
    aggregate::Clauses& clauses = request_.clauses;
    if (name == "LOAD") return parse_prefixed_load(loads_, args_);
    if (name == "APPLY") return clauses.parse_apply(args_);
    if (name == "FILTER") return clauses.parse_filter(args_);
    if (name == "LIMIT") return clauses.parse_limit(args_, most_rows_);
    if (name == "GROUPBY" || name == "SORTBY") {
      if (args_.rest()[0] == "0") return bad(name, "Invalid argument count");
      return name == "GROUPBY" ? clauses.parse_group(args_) : clauses.parse_sort(args_);
    }
    if (name == "COMBINE") {
      request_.fusion = RK_TRY(parse_fusion(args_));
    } else {
      request_.format = RK_TRY(parse_format(args_));
    }
    return kOk;
  }

  Request& request_;
  Args& args_;
  size_t most_rows_;
  aggregate::Clauses loads_;
  SeenOptions seen_;
};

}  // namespace

Result<Request> parse_request(const Config& config, const Definition& definition, Args args) {
  Request request{QueryOptions(config)};
  request.options.dialect = std::max(request.options.dialect, 2);
  RK_TRY(parse_text_search(request, args));
  request.vectors = RK_TRY(parse_vector_search(definition, args));
  RK_TRY(TailParser(request, args, *config.of<SearchSettings>().most_search_results).parse());
  return request;
}

}  // namespace rk::search::hybrid
