#include "features/search/hybrid/fusion.hpp"

#include <algorithm>
#include <cmath>

#include "features/search/query/vector_search.hpp"

namespace rk::search::hybrid {
namespace {

constexpr Error kWeightInFilter{
    "SEARCH_WEIGHT_NOT_ALLOWED Weight attributes are not allowed in FT.HYBRID VSIM FILTER"};

bool has_node(const Node& node, bool (*is_wanted)(const Node&)) {
  return is_wanted(node) || std::any_of(node.children.begin(), node.children.end(),
                                        [&](const Node& child) { return has_node(child, is_wanted); });
}

// Here, as in Redis, a tag only filters.
void unweigh_tags(Node& node) {
  if (node.kind == Node::Kind::kTags) node.weight = 0;
  for (Node& child : node.children) unweigh_tags(child);
}

Result<Query> parse_without_vectors(const Index& index, std::string_view text, const QueryOptions& options,
                                    std::string_view clause) {
  Query query = RK_TRY(parse_query(index.definition(), text, options));
  const auto is_about_vectors = [](const Node& node) {
    return node.kind == Node::Kind::kNearest || node.kind == Node::Kind::kWithin;
  };
  if (has_node(query.root, is_about_vectors)) {
    return fail("SEARCH_VECTOR_NOT_ALLOWED Vector expressions are not allowed in FT.HYBRID {}", clause);
  }
  return query;
}

Result<Query> vector_query(const Index& index, const Request& request) {
  const VectorSearch& search = request.vectors;
  const std::string_view vector = RK_TRY(request.options.parameter(search.parameter));
  RK_TRY(check_vector_size(*search.field, vector));
  Node node{.kind = search.radius ? Node::Kind::kWithin : Node::Kind::kNearest, .field = search.field};
  node.clause = {.vector = vector,
                 .parameter = search.parameter,
                 .count = search.count,
                 .radius = search.radius.value_or(0),
                 .distance_name = "distance",
                 .attributes = search.attributes};
  if (!search.filter) return Query{std::move(node)};

  Query filter = RK_TRY(parse_without_vectors(index, *search.filter, request.options, "VSIM FILTER"));
  if (has_node(filter.root, [](const Node& each) { return each.weight != 1; })) return kWeightInFilter;
  if (search.radius)
    return Query{{.kind = Node::Kind::kAll, .children = {std::move(node), std::move(filter.root)}}};
  if (filter.root.kind != Node::Kind::kEverything) node.children.push_back(std::move(filter.root));
  return Query{std::move(node)};
}

// Keeps the hits with the highest scores, in order. Of equal ones, the older document comes first.
template <class T>
void keep_best(std::vector<T>& hits, size_t count, const DocumentTable& documents) {
  for (T& hit : hits) {
    if (std::isnan(hit.score)) hit.score = -INFINITY;
  }
  const auto end = hits.begin() + std::min(count, hits.size());
  std::partial_sort(hits.begin(), end, hits.end(), [&](const T& a, const T& b) {
    return a.score != b.score ? a.score > b.score : documents.age(a.doc) < documents.age(b.doc);
  });
  hits.erase(end, hits.end());
}

double similarity_of(double distance, vectors::Metric metric) {
  return metric == vectors::Metric::kL2 ? 1 / (1 + distance) : 1 - distance / 2;
}

std::vector<FusedHit> fuse(const Fusion& fusion, const std::vector<Hit>& by_text,
                           const std::vector<Hit>& by_vector) {
  const auto share = [&](const std::vector<Hit>& hits, size_t place, double weight) {
    if (fusion.method == Fusion::Method::kLinear) return weight * hits[place].score;
    return 1 / (fusion.constant + static_cast<double>(place + 1));
  };
  std::vector<FusedHit> fused;
  fused.reserve(by_text.size() + by_vector.size());
  for (size_t place = 0; place < by_text.size(); ++place) {
    fused.push_back({by_text[place].doc, share(by_text, place, fusion.text_weight), by_text[place].score});
  }
  std::sort(fused.begin(), fused.end(), [](const FusedHit& a, const FusedHit& b) { return a.doc < b.doc; });
  for (size_t place = 0; place < by_vector.size(); ++place) {
    const DocId doc = by_vector[place].doc;
    const auto end = fused.begin() + std::ssize(by_text);
    const auto found =
        std::partition_point(fused.begin(), end, [&](const FusedHit& hit) { return hit.doc < doc; });
    FusedHit& hit = found != end && found->doc == doc ? *found : fused.emplace_back(FusedHit{doc});
    hit.score += share(by_vector, place, fusion.vector_weight);
    hit.vector_score = by_vector[place].score;
  }
  return fused;
}

}  // namespace

Result<FusedMatches> find_fused(const Index& index, const Request& request, TimeLimit& limit,
                                Profile* profile) {
  const QueryOptions& options = request.options;
  Query for_text = RK_TRY(parse_without_vectors(index, request.text_query, options, "SEARCH"));
  unweigh_tags(for_text.root);
  const Query for_vectors = RK_TRY(vector_query(index, request));

  Matches by_text = RK_TRY(find_matches(index, for_text, options, Scores::kWanted, limit, profile));
  keep_best(by_text.hits, request.fusion.window, index.documents());

  Matches by_vector = RK_TRY(find_matches(index, for_vectors, options, Scores::kUnwanted, limit, profile));
  for (Hit& hit : by_vector.hits) hit.score = -by_vector.distances[0].of(hit.doc).value_or(NAN);
  keep_best(by_vector.hits, request.fusion.window, index.documents());
  for (Hit& hit : by_vector.hits)
    hit.score = similarity_of(-hit.score, request.vectors.field->vector.space.metric);

  std::vector<FusedHit> fused = fuse(request.fusion, by_text.hits, by_vector.hits);
  keep_best(fused, fused.size(), index.documents());
  return FusedMatches{std::move(fused), by_text.has_too_many_expansions || by_vector.has_too_many_expansions};
}

}  // namespace rk::search::hybrid
