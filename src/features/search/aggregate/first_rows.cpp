#include "features/search/aggregate/first_rows.hpp"

namespace rk::search::aggregate {
namespace {

bool may_read_matched_terms(const Clauses& clauses) {
  return std::any_of(clauses.list.begin(), clauses.list.end(), [](const Clause& clause) {
    std::string_view text;
    if (const auto* apply = std::get_if<ApplyClause>(&clause)) text = apply->expression;
    if (const auto* filter = std::get_if<FilterClause>(&clause)) text = filter->expression;
    return lowercase(text).find("matched_terms") != std::string::npos;
  });
}

// Words come before stems.
Value array_of_terms(std::vector<std::string>& texts, Arena& arena) {
  std::stable_partition(texts.begin(), texts.end(),
                        [](const std::string& term) { return !term.starts_with(kStemMark); });
  const std::span<Value> items = arena.allocate<Value>(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) items[i] = Value::of(texts[i]).kept_in(arena);
  return Value::of(Value::Kind::kArray, items);
}

}  // namespace

Result<FirstRows> find_first_rows(const Request& request, const Query& query, Run& run, size_t most_matches) {
  const Index& index = run.loader.index();
  TimeLimit& limit = run.budget.time_limit();
  Matches matches =
      RK_TRY(find_matches(index, query, request.options, request.scores, limit, run.profile, most_matches));
  run.has_too_many_expansions = matches.has_too_many_expansions;
  std::vector<Hit>& hits = matches.hits;
  if (query.root.kind != Node::Kind::kNearest && hits.size() <= kMostMatchesByAge) sort_by_age(index, hits);

  FirstRows rows;
  for (const Distances& distances : matches.distances) rows.names.push_back(distances.name);
  if (request.scores == Scores::kWanted) rows.names.emplace_back("__score");
  std::vector<MatchDetail> details;
  if (may_read_matched_terms(request.clauses)) {
    rows.names.emplace_back(expression::Expression::kMatchedTerms);
    details = RK_TRY(detail_matches(index, query, request.options, hits, Explaining::kNo, limit));
  }

  Table& table = rows.table;
  table.width = rows.names.size();
  table.docs.resize(hits.size());
  std::transform(hits.begin(), hits.end(), table.docs.begin(), [](const Hit& hit) { return hit.doc; });
  table.cells.reserve(hits.size() * table.width);
  for (size_t i = 0; i < hits.size() && table.width > 0; ++i) {
    for (const Distances& distances : matches.distances)
      table.cells.push_back(distances.value_of(hits[i].doc));
    if (request.scores == Scores::kWanted) table.cells.push_back(Value::of(hits[i].score));
    if (!details.empty()) table.cells.push_back(array_of_terms(details[i].terms, table.arena));
  }
  return rows;
}

}  // namespace rk::search::aggregate
