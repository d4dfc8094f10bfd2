#include "features/search/aggregate/shortcut.hpp"

#include <cmath>

#include "features/search/aggregate/first_rows.hpp"

namespace rk::search::aggregate {
namespace {

// A guess, for where some documents will be filtered out.
constexpr size_t kCandidatesPerRow = 32;

size_t likely_enough_matches(const Request& request) {
  if (request.counting == Counting::kAll || request.options.scorer == Scorer::kBm25Normalised)
    return SIZE_MAX;
  size_t matches_per_row = 1;
  for (const Clause& clause : request.clauses.list) {
    if (std::holds_alternative<GroupClause>(clause)) break;
    if (std::holds_alternative<FilterClause>(clause)) matches_per_row = kCandidatesPerRow;
    const auto* arrange = std::get_if<ArrangeClause>(&clause);
    if (arrange == nullptr) continue;
    if (!arrange->keys.empty() || arrange->count.value_or(0) == 0 || arrange->count > kNoDoc) break;
    return kMostMatchesByAge + (arrange->offset + *arrange->count) * matches_per_row;
  }
  return SIZE_MAX;
}

// Null unless the steps begin with a sort, after nothing that could change or drop a row's keys.
const ArrangeClause* leading_sort(const Clauses& clauses, const Definition& definition) {
  for (const Clause& clause : clauses.list) {
    if (const auto* arrange = std::get_if<ArrangeClause>(&clause))
      return arrange->keys.empty() ? nullptr : arrange;
    if (const auto* load = std::get_if<LoadClause>(&clause)) {
      if (load->name != load->source && definition.find_field(load->name) != nullptr) break;
    } else if (!std::holds_alternative<LoadAllClause>(clause)) {
      break;
    }
  }
  return nullptr;
}

// Whether rows sort as the field's index does. In JSON, a null is a value that the index lacks.
bool sorts_as_indexed(const Index& index, const Field* field) {
  if (field == nullptr || field->type != FieldType::kNumeric || !field->is_indexed) return false;
  const Definition& definition = index.definition();
  return (definition.source == Source::kHash || field->is_sortable) &&
         index.of(*field).numbers().has_only_firsts();
}

}  // namespace

Shortcut find_shortcut(const Index& index, const Request& request, const Query& query) {
  const ArrangeClause* sort = leading_sort(request.clauses, index.definition());
  if (sort == nullptr) return {.most_matches = likely_enough_matches(request)};

  const bool matches_all = query.root.kind == Node::Kind::kEverything && !request.options.only_keys &&
                           !index.may_have_due_documents();
  const Field* field = index.definition().find_field(sort->keys[0].name);
  if (!matches_all && request.counting != Counting::kAnything) return {};
  if (request.scores == Scores::kWanted || query.root.kind == Node::Kind::kNearest) return {};
  if (!sorts_as_indexed(index, field) || sort->count == size_t{0}) return {};

  const NumberIndex& numbers = index.of(*field).numbers();
  const size_t wanted = sort->offset + std::min(sort->count.value_or(kDefaultRowCount), numbers.size());
  const size_t candidates = wanted * (matches_all ? 1 : kCandidatesPerRow);
  if (candidates >= numbers.size() / 4) return {};
  Node best{.kind = Node::Kind::kRange, .field = field, .range = {-INFINITY, INFINITY}};
  if (sort->keys[0].is_descending) {
    best.range.min = numbers.nth_greatest(candidates - 1);
  } else {
    best.range.max = numbers.nth_least(candidates - 1);
  }
  return {.narrowed = Query{{.kind = Node::Kind::kAll, .children = {query.root, std::move(best)}}},
          .least_matches = wanted,
          .total = matches_all ? std::optional(index.documents().size()) : std::nullopt};
}

}  // namespace rk::search::aggregate
