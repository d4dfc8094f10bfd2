#include "features/search/query/query.hpp"

#include <algorithm>
#include <numeric>

#include "features/search/match/leaves.hpp"
#include "features/search/query/planner.hpp"
#include "features/search/query/vector_search.hpp"

namespace rk::search {
namespace {

const Node& filter_of(const Node& root) {
  static const Node kEverything{.kind = Node::Kind::kEverything};
  if (root.kind != Node::Kind::kNearest) return root;
  return root.children.empty() ? kEverything : root.children[0];
}

// It stops when `visit` returns false.
void visit_live_matches(const Index& index, Matcher* root, size_t steps_per_match, TimeLimit& limit,
                        auto visit) {
  if (root == nullptr) return;
  const bool checks_deadlines = index.may_have_due_documents();
  for (DocId doc = root->seek(0); doc != kNoDoc && !limit.is_over(steps_per_match);
       doc = root->seek(doc + 1)) {
    if (checks_deadlines && index.is_due(doc)) continue;
    if (!visit(doc)) return;
  }
}

// Matches some hits again, and calls `visit` with the place of each while the matchers stand at it.
Status revisit(const Index& index, const Query& query, const QueryOptions& options, std::span<const Hit> hits,
               TimeLimit& limit, FunctionRef<void(size_t place, Planner&, Matcher& root)> visit) {
  Matches unused;
  Planner planner(index, options, limit, unused);
  const std::unique_ptr<Matcher> root = RK_TRY(planner.plan_root(filter_of(query.root)));
  std::vector<size_t> places(hits.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](size_t place) { return hits[place].doc; });
  for (const size_t place : places) {
    if (root != nullptr && root->matches(hits[place].doc)) visit(place, planner, *root);
  }
  return kOk;
}

Status find_nearest(const Index& index, const Query& query, const QueryOptions& options, Scores scores,
                    TimeLimit& limit, Profile* profile, Matches& matches) {
  const Node& root = query.root;
  const bool has_filter = !root.children.empty() || options.only_keys;
  const size_t profile_mark = profile == nullptr ? 0 : profile->watched_count();
  std::vector<DocId> allowed;
  if (has_filter) {
    Planner planner(index, options, limit, matches, profile);
    const std::unique_ptr<Matcher> filter = RK_TRY(planner.plan_root(filter_of(root)));
    visit_live_matches(index, filter.get(), planner.matcher_count(), limit, [&](DocId doc) {
      allowed.push_back(doc);
      return true;
    });
  }
  std::vector<vectors::Match> nearest = RK_TRY(search_vectors(
      index, root, has_filter ? std::optional<std::span<const DocId>>(allowed) : std::nullopt, limit));
  for (const vectors::Match& match : nearest) matches.hits.push_back({match.label, 0});
  matches.distances.emplace(matches.distances.begin(), root.clause.distance_name, std::move(nearest));
  if (profile != nullptr) profile->add_finished({"VECTOR"}, matches.hits.size(), profile_mark);
  if (scores == Scores::kUnwanted) return kOk;
  if (!root.children.empty()) {
    return revisit(index, query, options, matches.hits, limit,
                   [&](size_t place, Planner& planner, Matcher& filter) {
                     matches.hits[place].score = planner.score(filter, matches.hits[place].doc);
                   });
  }
  Planner planner(index, options, limit, matches);
  const std::unique_ptr<Matcher> found = match_list({});
  for (Hit& hit : matches.hits) hit.score = planner.score(*found, hit.doc);
  return kOk;
}

void normalise_scores(std::vector<Hit>& hits) {
  const double best = hits.empty() ? 0 : std::ranges::max(hits, {}, &Hit::score).score;
  if (best == 0) return;
  for (Hit& hit : hits) hit.score /= best;
}

}  // namespace

Distances::Distances(std::string own_name, std::vector<vectors::Match> matches)
    : name(std::move(own_name)), by_doc(std::move(matches)) {
  std::ranges::sort(by_doc, {}, &vectors::Match::label);
}

std::vector<DocId> Distances::docs() const {
  std::vector<DocId> all(by_doc.size());
  std::ranges::transform(by_doc, all.begin(), &vectors::Match::label);
  return all;
}

std::optional<double> Distances::of(DocId doc) const {
  const auto found = std::ranges::lower_bound(by_doc, doc, {}, &vectors::Match::label);
  if (found == by_doc.end() || found->label != doc) return std::nullopt;
  return found->distance;
}

expression::Value Distances::value_of(DocId doc) const {
  const std::optional<double> distance = of(doc);
  return distance ? expression::Value::of(*distance) : expression::Value();
}

const Distances* Matches::find_distances(std::string_view name) const {
  const auto found = std::ranges::find(distances, name, &Distances::name);
  return found == distances.end() ? nullptr : &*found;
}

std::vector<std::string_view> Matches::warnings(const TimeLimit& limit) const {
  std::vector<std::string_view> all;
  if (limit.was_exceeded()) all.push_back(kTimeoutWarning);
  if (has_too_many_expansions) all.push_back(kExpansionsWarning);
  return all;
}

Result<Matches> find_matches(const Index& index, const Query& query, const QueryOptions& options,
                             Scores scores, TimeLimit& limit, Profile* profile, size_t most_hits) {
  if (profile != nullptr) profile->end_parsing();
  Matches matches;
  if (query.root.kind == Node::Kind::kNearest) {
    RK_TRY(find_nearest(index, query, options, scores, limit, profile, matches));
  } else {
    Planner planner(index, options, limit, matches, profile);
    const std::unique_ptr<Matcher> root = RK_TRY(planner.plan_root(query.root));
    if (root != nullptr)
      matches.hits.reserve(std::min({root->estimate(), index.documents().size(), most_hits}));
    visit_live_matches(index, root.get(), planner.matcher_count(), limit, [&](DocId doc) {
      matches.hits.push_back({doc, scores == Scores::kWanted ? planner.score(*root, doc) : 0});
      return matches.hits.size() < most_hits;
    });
  }
  if (options.scorer == Scorer::kBm25Normalised) normalise_scores(matches.hits);
  if (profile == nullptr) return matches;
  profile->add_step("Index", matches.hits.size());
  for (const std::string_view warning : matches.warnings(limit)) profile->warn(warning);
  return matches;
}

void sort_by_age(const Index& index, std::vector<Hit>& hits) {
  const auto age_of = [&](const Hit& hit) { return index.documents().age(hit.doc); };
  if (std::ranges::is_sorted(hits, {}, age_of)) return;
  std::vector<std::pair<uint64_t, Hit>> aged;
  aged.reserve(hits.size());
  for (const Hit& hit : hits) aged.emplace_back(age_of(hit), hit);
  std::ranges::stable_sort(aged, {}, &std::pair<uint64_t, Hit>::first);
  std::ranges::transform(aged, hits.begin(), &std::pair<uint64_t, Hit>::second);
}

Result<std::vector<MatchDetail>> detail_matches(const Index& index, const Query& query,
                                                const QueryOptions& options, std::span<const Hit> hits,
                                                Explaining explaining, TimeLimit& limit) {
  std::vector<MatchDetail> details(hits.size());
  RK_TRY(revisit(index, query, options, hits, limit, [&](size_t place, Planner& planner, Matcher& root) {
    root.add_terms(details[place].terms);
    std::ranges::sort(details[place].terms);
    if (explaining == Explaining::kNo) return;
    std::vector<Explanation> why;
    const double score = planner.score(root, hits[place].doc, &why);
    if (options.scorer == Scorer::kBm25Normalised && hits[place].score != 0) {
      why[0].text = fmt::format("Final BM25STD.NORM: {:.2f} = Original Score: {:.2f} / Max Score: {:.2f}",
                                hits[place].score, score, score / hits[place].score);
    }
    details[place].explanation = std::move(why[0]);
  }));
  return details;
}

}  // namespace rk::search
