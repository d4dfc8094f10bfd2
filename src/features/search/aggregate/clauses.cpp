#include "features/search/aggregate/clauses.hpp"

#include "features/search/reply_options.hpp"

namespace rk::search::aggregate {
namespace {

constexpr Error kLoadLacksName{"SEARCH_PARSE_ARGS LOAD path AS name - must be accompanied with NAME"};
constexpr Error kApplyLacksName{"SEARCH_PARSE_ARGS AS needs argument"};
constexpr Error kSecondSort{
    "SEARCH_PARSE_ARGS Multiple SORTBY steps are not allowed. Sort multiple fields in a single step"};

constexpr size_t kLargestOffset = 1'000'000;

std::string generated_name(std::string_view function, Argv words) {
  std::string name = "__generated_alias";
  name += function;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) name += ',';
    name += without_at(words[i]);
  }
  return lowercase(name);
}

// function count word ... [AS name]
Result<ReduceClause> parse_reduce(Args& args) {
  ReduceClause clause{RK_TRY(take_word_for("REDUCE", args))};
  clause.words = RK_TRY(take_list_for(clause.function, args));
  if (args.take("AS")) {
    clause.name = RK_TRY(take_word_for("AS", args));
  } else {
    clause.name = generated_name(clause.function, clause.words);
  }
  return clause;
}

}  // namespace

// * | count source [AS name] ...
Status Clauses::parse_load(Args& args) {
  if (args.take("*")) {
    list.emplace_back(LoadAllClause{});
    return kOk;
  }
  if (args.more() && !to_integer(args.rest()[0]))
    return bad_arguments_for("LOAD", "Expected number of fields or `*`");
  for (Args words(RK_TRY(take_list_for("LOAD", args))); words.more();) {
    const std::string_view source = without_at(words.next());
    const bool is_renamed = words.take("AS");
    if (is_renamed && !words.more()) return kLoadLacksName;
    list.emplace_back(LoadClause{source, is_renamed ? words.next() : source});
  }
  return kOk;
}

// expression [AS name]
Status Clauses::parse_apply(Args& args) {
  const std::string_view expression = RK_TRY(take_word_for("APPLY/FILTER", args));
  const bool is_named = args.take("AS");
  if (is_named && !args.more()) return kApplyLacksName;
  list.emplace_back(ApplyClause{expression, is_named ? args.next() : expression});
  return kOk;
}

Status Clauses::parse_filter(Args& args) {
  list.emplace_back(FilterClause{RK_TRY(take_word_for("APPLY/FILTER", args))});
  return kOk;
}

// count @property ... [REDUCE ...] ...
Status Clauses::parse_group(Args& args) {
  GroupClause clause{RK_TRY(take_list_for("GROUPBY", args))};
  for (const std::string_view key : clause.keys) {
    if (!key.starts_with('@'))
      return bad_arguments_for("GROUPBY", fmt::format("Unknown property `{0}`. Did you mean `@{0}`?", key));
  }
  while (args.take("REDUCE")) clause.reducers.push_back(RK_TRY(parse_reduce(args)));
  list.emplace_back(std::move(clause));
  return kOk;
}

// count @property [ASC | DESC] ... [MAX count]
Status Clauses::parse_sort(Args& args) {
  ArrangeClause& clause = arrangement();
  if (!clause.keys.empty()) return kSecondSort;
  clause.keys = RK_TRY(parse_sort_keys(RK_TRY(take_list_for("SORTBY", args))));
  if (!args.take("MAX")) return kOk;
  const int64_t most = args.more() ? to_integer(args.next()).value_or(-1) : -1;
  if (most < 0) return bad_arguments_for("MAX", kArgumentIsMalformed);
  if (clause.count != size_t{0}) clause.count = most == 0 ? std::nullopt : std::optional<size_t>(most);
  return kOk;
}

// offset count
Status Clauses::parse_limit(Args& args, size_t most_rows) {
  const auto [offset, count] = RK_TRY(parse_page(args, kLargestOffset, most_rows));
  ArrangeClause& clause = arrangement();
  clause.offset = offset;
  clause.count = count;
  return kOk;
}

ArrangeClause& Clauses::arrangement() {
  for (auto clause = list.rbegin(); clause != list.rend() && !std::holds_alternative<GroupClause>(*clause);
       ++clause) {
    if (auto* found = std::get_if<ArrangeClause>(&*clause)) return *found;
  }
  return std::get<ArrangeClause>(list.emplace_back(ArrangeClause{}));
}

}  // namespace rk::search::aggregate
