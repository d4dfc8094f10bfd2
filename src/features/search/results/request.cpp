#include "features/search/results/request.hpp"

#include "features/search/arguments.hpp"
#include "features/search/query/clause_parser.hpp"
#include "features/search/query/parser.hpp"
#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"

namespace rk::search {
namespace {

class SearchRequestParser {
 public:
  SearchRequestParser(const Definition& definition, const Config& config, Args args)
      : definition_(definition), config_(config), args_(args), request_{QueryOptions(config)} {}

  Result<SearchRequest> parse() {
    static constexpr Error kNothingToExplain{
        "SEARCH_PARSE_ARGS EXPLAINSCORE must be accompanied with WITHSCORES"};
    const size_t word_count = args_.remaining();
    const std::string_view text = args_.next();
    while (args_.more()) {
      if (RK_TRY(take_option()) || take_flag() || RK_TRY(request_.options.take_option(args_))) continue;
      const size_t position = word_count - args_.remaining();
      return unknown_argument(args_.next(), position);
    }
    if (request_.explains_scores && !request_.shows_scores) return kNothingToExplain;
    RK_TRY(check_excerpts());
    request_.query = RK_TRY(parse_query(definition_, text, request_.options));
    apply_filters();
    return std::move(request_);
  }

 private:
  bool take_flag() {
    if (args_.take("NOCONTENT")) {
      request_.shows_content = false;
    } else if (args_.take("WITHSCORES")) {
      request_.shows_scores = true;
    } else if (args_.take("EXPLAINSCORE")) {
      request_.explains_scores = true;
    } else if (args_.take("WITHPAYLOADS")) {
      request_.shows_payloads = true;
    } else if (args_.take("WITHSORTKEYS")) {
      request_.shows_sort_keys = true;
    } else {
      return args_.take("WITHCOUNT") || args_.take("WITHOUTCOUNT");  // The count is always exact.
    }
    return true;
  }

  Result<bool> take_option() {
    static constexpr Error kOnlyForAggregates{"SEARCH_PARSE_ARGS ADDSCORES is not supported on FT.SEARCH"};
    if (args_.take("LIMIT")) {
      const size_t most = *config_.of<SearchSettings>().most_search_results;
      request_.page = RK_TRY(parse_page(args_, most, most));
    } else if (args_.take("RETURN")) {
      RK_TRY(parse_returned());
    } else if (args_.take("SORTBY")) {
      RK_TRY(parse_sorting());
    } else if (args_.take("FORMAT")) {
      request_.format = RK_TRY(parse_format(args_));
    } else if (args_.take("HIGHLIGHT")) {
      request_.highlighting = RK_TRY(Highlighting::parse(args_));
    } else if (args_.take("SUMMARIZE")) {
      request_.summarizing = RK_TRY(Summarizing::parse(args_));
    } else if (args_.take("FILTER")) {
      filters_.push_back(RK_TRY(parse_range_filter()));
    } else if (args_.take("GEOFILTER")) {
      filters_.push_back(RK_TRY(parse_geo_filter()));
    } else if (args_.take("ADDSCORES")) {
      return kOnlyForAggregates;
    } else {
      return false;
    }
    return true;
  }

  // count source [AS name] ...
  Status parse_returned() {
    static constexpr Error kNoName{"SEARCH_PARSE_ARGS RETURN path AS name - must be accompanied with NAME"};
    constexpr size_t kMostReturned = 4096;
    Args words(RK_TRY(take_list_for("RETURN", args_)));
    if (!words.more()) request_.shows_content = false;
    auto& returned = request_.returned ? *request_.returned : request_.returned.emplace();
    while (words.more()) {
      const std::string_view source = words.next();
      const bool is_renamed = words.take("AS");
      if (is_renamed && !words.more()) return kNoName;
      const std::string_view name = is_renamed ? words.next() : source;
      if (std::ranges::count(returned, name, &SearchRequest::Returned::name) == 0)
        returned.push_back({source, name});
      if (returned.size() > kMostReturned)
        return fail("SEARCH_LIMIT_OVER RETURN takes at most {} fields", kMostReturned);
    }
    return kOk;
  }

  Status parse_sorting() {
    static constexpr Error kTwice{"SEARCH_PARSE_ARGS Multiple SORTBY steps are not allowed"};
    static constexpr Error kNoField{"SEARCH_PARSE_ARGS Bad SORTBY arguments"};
    if (request_.sort_by) return kTwice;
    if (!args_.more()) return kNoField;
    request_.sort_by = args_.next();
    request_.is_descending = !args_.take("ASC") && args_.take("DESC");
    return kOk;
  }

  // A field that is unknown or of another type matches nothing.
  Node take_filter_field(FieldType type, Node::Kind kind) {
    const Field* field = definition_.find_field(args_.next());
    return field != nullptr && field->type == type ? Node{.kind = kind, .field = field} : Node{};
  }

  // field min max
  Result<Node> parse_range_filter() {
    static constexpr Error kIncomplete{"SEARCH_PARSE_ARGS FILTER requires 3 arguments"};
    if (args_.remaining() < 3) return kIncomplete;
    Node node = take_filter_field(FieldType::kNumeric, Node::Kind::kRange);
    const Argv bounds = args_.next(2);
    node.range = RK_TRY(parse_range(bounds[0], bounds[1]));
    return node;
  }

  // field longitude latitude radius unit
  Result<Node> parse_geo_filter() {
    static constexpr Error kIncomplete{"SEARCH_PARSE_ARGS GEOFILTER requires 5 arguments"};
    if (args_.remaining() < 5) return kIncomplete;
    Node node = take_filter_field(FieldType::kGeo, Node::Kind::kCircle);
    const double longitude = RK_TRY(take_double_for("<lon>", args_));
    const double latitude = RK_TRY(take_double_for("<lat>", args_));
    const double radius = RK_TRY(take_double_for("<radius>", args_));
    node.circle = RK_TRY(make_circle({longitude, latitude}, radius, args_.next()));
    return node;
  }

  void apply_filters() {
    if (filters_.empty()) return;
    Node& root = request_.query.root;
    Node all{.kind = Node::Kind::kAll, .children = std::move(filters_)};
    if (root.kind == Node::Kind::kNearest) {
      if (!root.children.empty()) all.children.push_back(std::move(root.children[0]));
      root.children = {std::move(all)};
    } else {
      if (root.kind != Node::Kind::kEverything) all.children.push_back(std::move(root));
      root = std::move(all);
    }
  }

  Status check_excerpts() const {
    static constexpr Error kNotForJson{
        "SEARCH_QUERY_BAD HIGHLIGHT/SUMMARIZE is not supported with JSON indexes"};
    static constexpr Error kTurnedOff{
        "SEARCH_QUERY_BAD Cannot use HIGHLIGHT/SUMMARIZE because NOOFSETS was specified at index level"};
    if (!request_.highlighting && !request_.summarizing) return kOk;
    if (definition_.source == Source::kJson) return kNotForJson;
    if (!definition_.allows_highlights) return kTurnedOff;
    for (const Argv names : {request_.highlighting ? request_.highlighting->fields : Argv(),
                             request_.summarizing ? request_.summarizing->fields : Argv()}) {
      for (const std::string_view name : names) {
        if (definition_.find_field(name) == nullptr)
          return fail("SEARCH_PROP_NOT_FOUND No such property `{}`", name);
      }
    }
    return kOk;
  }

  const Definition& definition_;
  const Config& config_;
  Args args_;
  SearchRequest request_;
  std::vector<Node> filters_;
};

}  // namespace

Result<SearchRequest> parse_search_request(const Definition& definition, const Config& config, Args args) {
  return SearchRequestParser(definition, config, args).parse();
}

}  // namespace rk::search
