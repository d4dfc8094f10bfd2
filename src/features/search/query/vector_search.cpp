#include "features/search/query/vector_search.hpp"

#include <set>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk::search {
namespace {

Status bad_vector_attribute(std::string_view problem) {
  return fail("{} (Error parsing vector similarity parameters)", problem);
}

// HYBRID_POLICY and BATCH_SIZE tell Redis how to combine a filter with KNN. The index chooses that by itself.
Status apply_vector_attributes(const Node& node, vectors::Query& query) {
  const bool has_graph = node.field->vector.graph.has_value();
  const bool is_nearest = node.kind == Node::Kind::kNearest;
  std::set<std::string> given;
  bool asks_for_scan = false;
  for (const auto& [written, value] : node.clause.attributes) {
    const std::string name = uppercase(written);
    if (!given.insert(name).second)
      return bad_vector_attribute("SEARCH_PARAM_DUP Parameter was specified twice");
    const int64_t count = to_integer(value).value_or(0);
    bool is_valid = count > 0;
    if (name == "EF_RUNTIME" && has_graph && is_nearest) {
      query.ef_runtime = std::clamp<int64_t>(count, 0, UINT32_MAX);
    } else if (name == "EPSILON" && has_graph && !is_nearest) {
      query.epsilon = to_double(value);
      is_valid = query.epsilon > 0;
    } else if (name != "HYBRID_POLICY" && name != "BATCH_SIZE") {
      return bad_vector_attribute("SEARCH_OPTION_INVALID Invalid option");
    } else if (node.children.empty()) {
      return bad_vector_attribute(
          "SEARCH_HYBRID_ATTR_NON_HYBRID hybrid query attributes were sent for a non-hybrid query");
    } else if (name == "HYBRID_POLICY") {
      asks_for_scan = equals_ignoring_case(value, "ADHOC_BF");
      is_valid = asks_for_scan || equals_ignoring_case(value, "BATCHES");
      if (!is_valid) return bad_vector_attribute("SEARCH_HYBRID_POLICY_BAD invalid hybrid policy was given");
    }
    if (!is_valid) return bad_vector_attribute("SEARCH_VALUE_BAD Invalid value was given");
  }
  if (asks_for_scan && given.contains("BATCH_SIZE"))
    return bad_vector_attribute(
        "SEARCH_ADHOC_BATCH_SIZE_IRRELEVANT 'batch size' is irrelevant for the selected policy");
  // Whoever asks for brute force wants exact results, and a walk this wide is always given up for a scan.
  if (asks_for_scan) query.ef_runtime = UINT32_MAX;
  return kOk;
}

}  // namespace

Status check_vector_size(const Field& field, std::string_view vector) {
  const size_t size = field.vector.space.vector_bytes();
  if (vector.size() == size) return kOk;
  return fail(
      "SEARCH_QUERY_BAD Error parsing vector similarity query: query vector blob size ({}) does not match "
      "index's expected size ({}).",
      vector.size(), size);
}

Result<std::vector<vectors::Match>> search_vectors(const Index& index, const Node& node,
                                                   std::optional<std::span<const DocId>> allowed,
                                                   TimeLimit& limit) {
  const VectorClause& clause = node.clause;
  const Field& field = *node.field;
  RK_TRY(check_vector_size(field, clause.vector));
  if (clause.radius < 0) {
    return fail(
        "SEARCH_QUERY_BAD Error parsing vector similarity query: negative radius ({:g}) given in a range "
        "query",
        clause.radius);
  }
  FieldValues room;
  const bool checks_deadlines = index.may_have_due_documents();
  const auto originals = [&](DocId doc) {
    return checks_deadlines && index.is_due(doc) ? std::string_view() : index.vectors_of(field, doc, room);
  };
  const auto is_overdue = [&] { return limit.is_over(TimeLimit::kStepsPerReading); };
  vectors::Query query{
      .vector = clause.vector, .originals = originals, .is_overdue = is_overdue, .allowed = allowed};
  RK_TRY(apply_vector_attributes(node, query));
  const vectors::VectorIndex& vectors = *index.of(field).vectors();
  vectors::Matches found = node.kind == Node::Kind::kNearest ? vectors.nearest(query, clause.count)
                                                             : vectors.within(query, clause.radius);
  return found ? std::move(*found) : std::vector<vectors::Match>();
}

}  // namespace rk::search
