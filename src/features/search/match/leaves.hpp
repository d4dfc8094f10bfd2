// The matchers that read an index.
#pragma once

#include "features/search/match/matcher.hpp"
#include "features/search/query/node.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

struct TermClause {
  std::string_view text;
  const PostingList& postings;
  double weight;
  double rarity;
  const FieldWeights* field_weights = nullptr;  // Null for a tag, which has no occurrences.
  bool counts_occurrences = false;
  TextFields fields = TextFields().set();
};

// All that these are given by reference must outlive them.
std::unique_ptr<Matcher> match_term(const TermClause& clause, TimeLimit& limit);
std::unique_ptr<Matcher> match_everything(const DocumentTable& documents, double weight);
std::unique_ptr<Matcher> match_missing(const DocSet& docs);
// `docs` is sorted, and has no repeats.
std::unique_ptr<Matcher> match_list(std::vector<DocId> docs);
std::unique_ptr<Matcher> match_range(const NumberIndex& numbers, NumberRange range, double weight,
                                     TimeLimit& limit);
std::unique_ptr<Matcher> match_circle(const NumberIndex& places, const Circle& circle, double weight,
                                      TimeLimit& limit);

}  // namespace rk::search
