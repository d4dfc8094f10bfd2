#include "features/search/aggregate/request.hpp"

#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"

namespace rk::search::aggregate {
namespace {

constexpr Error kCountWithCursor{
    "SEARCH_PARSE_ARGS FT.AGGREGATE does not support using WITHCOUNT and WITHCURSOR together"};

bool is_at_any(Args args, std::initializer_list<std::string_view> keywords) {
  return std::any_of(keywords.begin(), keywords.end(),
                     [&](std::string_view keyword) { return args.take(keyword); });
}

// [COUNT count] [MAXIDLE milliseconds]
Result<CursorOptions> parse_cursor_options(Args& args) {
  CursorOptions options;
  while (true) {
    if (args.take("COUNT")) {
      options.batch_size = RK_TRY(take_integer_for("COUNT", args, 1));
    } else if (args.take("MAXIDLE")) {
      options.idle_limit_ms = RK_TRY(take_integer_for("MAXIDLE", args, 1));
    } else {
      return options;
    }
  }
}

// Each of these three consumes the next option if it is of its kind, and gives whether it was.

Result<bool> take_option_for_anywhere(Request& request, Args& args) {
  if (args.take("LIMIT")) {
    RK_TRY(request.clauses.parse_limit(args, request.most_rows));
  } else if (args.take("SORTBY")) {
    RK_TRY(request.clauses.parse_sort(args));
  } else if (args.take("WITHCURSOR")) {
    request.cursor = RK_TRY(parse_cursor_options(args));
  } else if (args.take("FORMAT")) {
    request.format = RK_TRY(parse_format(args));
  } else if (is_at_any(args, {"PARAMS", "DIALECT", "TIMEOUT", "BM25STD_TANH_FACTOR"})) {
    return request.options.take_option(args);
  } else {
    return false;
  }
  return true;
}

Result<bool> take_query_option(Request& request, Args& args) {
  if (args.take("ADDSCORES")) {
    request.scores = Scores::kWanted;
  } else if (args.take("WITHCOUNT")) {
    request.counting = Counting::kAll;
  } else if (args.take("WITHOUTCOUNT")) {
    request.counting = Counting::kAnything;
  } else if (is_at_any(args, {"RETURN", "HIGHLIGHT", "SUMMARIZE"})) {
    return fail("SEARCH_PARSE_ARGS {} is not supported on FT.AGGREGATE", uppercase(args.next()));
  } else {
    return request.options.take_option(args);
  }
  return true;
}

Result<bool> take_step(Clauses& clauses, Args& args) {
  if (args.take("LOAD")) {
    RK_TRY(clauses.parse_load(args));
  } else if (args.take("APPLY")) {
    RK_TRY(clauses.parse_apply(args));
  } else if (args.take("FILTER")) {
    RK_TRY(clauses.parse_filter(args));
  } else if (args.take("GROUPBY")) {
    RK_TRY(clauses.parse_group(args));
  } else {
    return false;
  }
  return true;
}

}  // namespace

Result<Request> parse_request(const Call& call, const Definition& definition, Args args) {
  const auto& settings = call.config().of<SearchSettings>();
  const size_t word_count = args.remaining();
  Request request{args.next(), QueryOptions(call.config()),
                  static_cast<size_t>(*settings.most_aggregate_results)};
  bool has_steps = false;
  while (args.more()) {
    if (RK_TRY(take_option_for_anywhere(request, args))) continue;
    if (RK_TRY(take_step(request.clauses, args))) {
      has_steps = true;
    } else if (has_steps || !RK_TRY(take_query_option(request, args))) {
      return unknown_argument(args.rest()[0], word_count - args.remaining());
    }
  }
  if (request.options.dialect == 4 && request.counting == Counting::kUsual)
    request.counting = Counting::kAnything;
  if (request.cursor) {
    if (request.counting == Counting::kAll) return kCountWithCursor;
    request.cursor->idle_limit_ms = std::min(request.cursor->idle_limit_ms, *settings.cursor_max_idle_ms);
  }
  request.form = RK_TRY(json_form(call.reply(), definition, request.options.dialect, request.format));
  return request;
}

}  // namespace rk::search::aggregate
