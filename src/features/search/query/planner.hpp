// Turns a query's tree into matchers.
#pragma once

#include "features/search/match/groups.hpp"
#include "features/search/query/profile.hpp"
#include "features/search/query/query.hpp"

namespace rk::search {

// Its matchers must not outlive it.
class Planner {
 public:
  // What it learns on the way goes to `matches`.
  Planner(const Index& index, const QueryOptions& options, TimeLimit& limit, Matches& matches,
          Profile* profile = nullptr)
      : index_(index),
        options_(options),
        scoring_(index, options),
        limit_(limit),
        matches_(matches),
        profile_(profile) {}

  // With INKEYS applied. The node is not kNearest. Null if nothing can match.
  Result<std::unique_ptr<Matcher>> plan_root(const Node& root);

  // Of the document that the root has just matched.
  double score(Matcher& root, DocId doc, Explanations why = nullptr) {
    scoring_.turn_to(doc);
    const double sum = root.score(scoring_, why);
    return scoring_.of_document(sum, scoring_.uses_distance() ? root.distance() : 1, why);
  }
  size_t matcher_count() const { return matcher_count_; }

 private:
  using Plan = Result<std::unique_ptr<Matcher>>;

  Plan plan(const Node& node);
  Plan plan_all(const Node& node);
  Plan plan_any(const Node& node);
  Plan plan_modifier(const Node& node);
  Plan plan_word(const Node& node);
  Plan plan_tags(const Node& node);
  Plan plan_within(const Node& node);
  std::unique_ptr<Matcher> plan_numbers(const Node& node);
  // `tag_field` is null for text.
  std::unique_ptr<Matcher> plan_expansions(const Node& node, const Field* tag_field);
  std::unique_ptr<Matcher> plan_term(std::string_view term, const PostingList* postings,
                                     const FieldWeights* weights, const TextFields& fields, double weight);
  std::unique_ptr<Matcher> unite(Matchers parts, Counted counted, double weight, std::string query_type,
                                 size_t mark);

  size_t profile_mark() const { return profile_ == nullptr ? 0 : profile_->watched_count(); }
  std::unique_ptr<Matcher> finish(std::unique_ptr<Matcher> matcher, Profile::Label label, size_t mark);

  const Index& index_;
  const QueryOptions& options_;
  Scoring scoring_;
  TimeLimit& limit_;
  Matches& matches_;
  Profile* profile_;
  size_t matcher_count_ = 0;
};

}  // namespace rk::search
