#include "features/search/query/planner.hpp"

#include <algorithm>

#include "features/search/match/leaves.hpp"
#include "features/search/query/expansion.hpp"
#include "features/search/query/vector_search.hpp"

namespace rk::search {
namespace {

constexpr size_t kMostMatchers = size_t{1} << 18;
constexpr Error kEmptyIsNotIndexed{
    "SEARCH_SYNTAX Use `INDEXEMPTY` in field creation in order to index and query for empty strings"};

void add_if_any(Matchers& parts, std::unique_ptr<Matcher> part) {
  if (part != nullptr) parts.push_back(std::move(part));
}

}  // namespace

std::unique_ptr<Matcher> Planner::finish(std::unique_ptr<Matcher> matcher, Profile::Label label,
                                         size_t mark) {
  ++matcher_count_;
  return profile_ == nullptr ? std::move(matcher)
                             : profile_->watch(std::move(matcher), std::move(label), mark);
}

Planner::Plan Planner::plan_root(const Node& root) {
  const size_t mark = profile_mark();
  if (!options_.only_keys) return plan(root);
  Matchers parts;
  std::vector<DocId> docs;
  for (const std::string_view key : *options_.only_keys)
    docs.push_back(index_.documents().find(key, hash_of(key)));
  std::ranges::sort(docs);
  docs.erase(std::unique(docs.begin(), docs.end()), docs.end());
  std::erase(docs, kNoDoc);
  parts.push_back(finish(match_list(std::move(docs)), {"ID-LIST"}, mark));
  if (root.kind == Node::Kind::kEverything) return std::move(parts[0]);
  parts.push_back(RK_TRY(plan(root)));
  if (parts.back() == nullptr) return nullptr;
  return finish(match_all(std::move(parts), {}, 1, limit_), {"INTERSECT"}, mark);
}

Planner::Plan Planner::plan(const Node& node) {
  if (matcher_count_ > kMostMatchers)
    return fail("SEARCH_LIMIT_OVER A query may expand to at most {} terms", kMostMatchers);
  const size_t mark = profile_mark();
  switch (node.kind) {
    case Node::Kind::kEverything:
      return finish(match_everything(index_.documents(), node.weight), {"WILDCARD"}, mark);
    case Node::Kind::kWord:
      return plan_word(node);
    case Node::Kind::kPrefix:
    case Node::Kind::kSuffix:
    case Node::Kind::kInfix:
    case Node::Kind::kPattern:
    case Node::Kind::kFuzzy:
      return plan_expansions(node, nullptr);
    case Node::Kind::kAll:
    case Node::Kind::kPhrase:
      return plan_all(node);
    case Node::Kind::kAny:
      return plan_any(node);
    case Node::Kind::kNot:
    case Node::Kind::kOptional:
      return plan_modifier(node);
    case Node::Kind::kTags:
      return plan_tags(node);
    case Node::Kind::kRange:
    case Node::Kind::kCircle:
      return plan_numbers(node);
    case Node::Kind::kMissing:
      return finish(match_missing(index_.of(*node.field).missing()), {"MISSING", node.field->name}, mark);
    case Node::Kind::kWithin:
      return plan_within(node);
    case Node::Kind::kNothing:
    case Node::Kind::kNearest:
      break;
  }
  return nullptr;
}

Planner::Plan Planner::plan_all(const Node& node) {
  const size_t mark = profile_mark();
  Matchers parts;
  // All are planned even after one is found to match nothing, since another may have an error.
  for (const Node& child : node.children) parts.push_back(RK_TRY(plan(child)));
  if (parts.empty() || std::count(parts.begin(), parts.end(), nullptr) > 0) {
    if (profile_ != nullptr) profile_->forget_since(mark);
    return nullptr;
  }
  if (parts.size() == 1 && node.weight == 1) return std::move(parts[0]);
  Proximity proximity{node.slop.value_or(-1) >= 0 ? node.slop : options_.slop,
                      node.is_in_order.value_or(options_.is_in_order)};
  if (proximity.slop < 0) proximity.slop.reset();
  if (node.kind == Node::Kind::kPhrase) proximity = {.slop = 0, .is_in_order = true};
  return finish(match_all(std::move(parts), proximity, node.weight, limit_), {"INTERSECT"}, mark);
}

std::unique_ptr<Matcher> Planner::unite(Matchers parts, Counted counted, double weight,
                                        std::string query_type, size_t mark) {
  if (parts.empty()) return nullptr;
  if (parts.size() == 1 && weight == 1) return std::move(parts[0]);
  return finish(match_any(std::move(parts), counted, weight),
                {.type = "UNION", .query_type = std::move(query_type)}, mark);
}

Planner::Plan Planner::plan_any(const Node& node) {
  const size_t mark = profile_mark();
  Matchers parts;
  for (const Node& child : node.children) add_if_any(parts, RK_TRY(plan(child)));
  return unite(std::move(parts), Counted::kEveryPart, node.weight, "UNION", mark);
}

Planner::Plan Planner::plan_modifier(const Node& node) {
  const size_t mark = profile_mark();
  std::unique_ptr<Matcher> part = RK_TRY(plan(node.children[0]));
  if (part == nullptr) part = finish(match_list({}), {"EMPTY"}, mark);
  if (node.kind == Node::Kind::kNot)
    return finish(match_not(std::move(part), index_.documents(), limit_), {"NOT"}, mark);
  return finish(match_optional(std::move(part), index_.documents(), node.weight), {"OPTIONAL"}, mark);
}

std::unique_ptr<Matcher> Planner::plan_term(std::string_view term, const PostingList* postings,
                                            const FieldWeights* weights, const TextFields& fields,
                                            double weight) {
  if (postings == nullptr || fields.none()) return nullptr;
  const bool counts_occurrences = weights != nullptr && index_.definition().keeps_frequencies;
  const TermClause clause{term,    *postings,          weight, scoring_.rarity_of(postings->size()),
                          weights, counts_occurrences, fields};
  return finish(match_term(clause, limit_), {weights == nullptr ? "TAG" : "TEXT", std::string(term)},
                profile_mark());
}

Planner::Plan Planner::plan_word(const Node& node) {
  const auto indexes_empty = [&](const Field& field) {
    return field.is_indexed_text() && field.indexes_empty && node.text_fields[field.text_number];
  };
  if (node.text.empty() && !node.text_fields.all() &&
      std::ranges::none_of(index_.definition().fields, indexes_empty))
    return kEmptyIsNotIndexed;
  const size_t mark = profile_mark();
  const TextIndex& text = index_.text();
  Matchers parts;
  add_if_any(parts, plan_term(node.text, text.words().find(node.text), &text.word_weights(), node.text_fields,
                              node.weight));
  const Expansions expansions = expand_word(index_, node, options_);
  for (const auto& [term, kind] : expansions.terms) {
    const TermDictionary& terms = kind == Expansion::Kind::kWord ? text.words() : text.expansions();
    const FieldWeights& weights = kind == Expansion::Kind::kStem ? text.stem_weights() : text.word_weights();
    const TextFields& fields =
        kind == Expansion::Kind::kSynonyms ? node.text_fields : expansions.stemmed_fields;
    add_if_any(parts, plan_term(term, terms.find(term), &weights, fields, 1));
  }
  return unite(std::move(parts), Counted::kEveryPart, 1, "UNION", mark);
}

std::unique_ptr<Matcher> Planner::plan_expansions(const Node& node, const Field* tag_field) {
  const size_t mark = profile_mark();
  const bool is_text = tag_field == nullptr;
  Matchers parts;
  const auto add = [&](std::string_view term, const PostingList& postings) {
    if (parts.size() == options_.most_expansions) {
      matches_.has_too_many_expansions = true;
      return false;
    }
    add_if_any(parts, plan_term(term, &postings, is_text ? &index_.text().word_weights() : nullptr,
                                is_text ? node.text_fields : TextFields().set(), 1));
    return matcher_count_ <= kMostMatchers;
  };
  visit_matching_terms(is_text ? index_.text().words() : index_.of(*tag_field).tags(), node, options_, limit_,
                       add);
  std::string_view kind = node.kind == Node::Kind::kFuzzy ? "FUZZY" : "PREFIX";
  if (node.kind == Node::Kind::kPattern) kind = "WILDCARD";
  return unite(std::move(parts), Counted::kFirstPart, node.weight, fmt::format("{} - {}", kind, node.text),
               mark);
}

Planner::Plan Planner::plan_tags(const Node& node) {
  const size_t mark = profile_mark();
  const TermDictionary& tags = index_.of(*node.field).tags();
  Matchers parts;
  for (const Node& tag : node.children) {
    if (tag.text.empty() && !node.field->indexes_empty) return kEmptyIsNotIndexed;
    add_if_any(parts, tag.kind == Node::Kind::kWord
                          ? plan_term(tag.text, tags.find(tag.text), nullptr, TextFields().set(), 1)
                          : plan_expansions(tag, node.field));
  }
  return unite(std::move(parts), Counted::kEveryPart, node.weight, "TAG", mark);
}

std::unique_ptr<Matcher> Planner::plan_numbers(const Node& node) {
  if (!node.field->is_indexed) return nullptr;
  const NumberIndex& numbers = index_.of(*node.field).numbers();
  if (node.kind == Node::Kind::kCircle)
    return finish(match_circle(numbers, node.circle, node.weight, limit_), {"GEO", node.field->name},
                  profile_mark());
  return finish(
      match_range(numbers, node.range, node.weight, limit_),
      {"NUMERIC", profile_ == nullptr ? "" : fmt::format("{} - {}", node.range.min, node.range.max)},
      profile_mark());
}

Planner::Plan Planner::plan_within(const Node& node) {
  if (limit_.is_over(TimeLimit::kStepsPerReading)) return nullptr;
  Distances distances(node.clause.distance_name, RK_TRY(search_vectors(index_, node, std::nullopt, limit_)));
  std::vector<DocId> docs = distances.docs();
  if (!distances.name.empty()) matches_.distances.push_back(std::move(distances));
  return finish(match_list(std::move(docs)), {"METRIC - VECTOR DISTANCE"}, profile_mark());
}

}  // namespace rk::search
