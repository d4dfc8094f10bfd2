// Which terms of an index a word, affix, pattern or fuzzy word stands for.
#pragma once

#include "features/search/index/index.hpp"
#include "features/search/query/node.hpp"
#include "features/search/query/options.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

struct Expansion {
  enum class Kind : uint8_t { kSynonyms, kStem, kWord };

  std::string term;
  Kind kind;  // Only a word is among TextIndex::words.
};

struct Expansions {
  std::vector<Expansion> terms;
  TextFields stemmed_fields;  // In which the stem counts.
};

// A word's groups of synonyms and its stem, whether or not any document has them.
Expansions expand_word(const Index& index, const Node& word, const QueryOptions& options);

// For the other kinds of node. It goes in the order of the terms, while `visit` returns true.
void visit_matching_terms(const TermDictionary& terms, const Node& node, const QueryOptions& options,
                          TimeLimit& limit, TermDictionary::Visitor visit);

}  // namespace rk::search
