// Which terms of an index a word, affix, pattern or fuzzy word stands for.
#pragma once

#include "features/search/index/index.hpp"
#include "features/search/query/node.hpp"
#include "features/search/query/options.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

struct Expansion {
  std::string term;
  bool is_marked;  // Then it is among TextIndex::expansions, and otherwise among the words.
  TextFields fields;
};

// A word's groups of synonyms and its stem, whether or not any document has them.
std::vector<Expansion> expand_word(const Index& index, const Node& word, const QueryOptions& options);

// For the other kinds of node. It goes in the order of the terms, while `visit` returns true.
void visit_matching_terms(const TermDictionary& terms, const Node& node, const QueryOptions& options,
                          TimeLimit& limit, TermDictionary::Visitor visit);

}  // namespace rk::search
