// Finds the best words that complete a prefix, in any letter case.
//
// A word's rank is its score, divided by the root of one more than the gap between its length and the
// prefix's. A typo costs a factor of e squared. The word that is the folded prefix itself counts as having a
// huge score.
#pragma once

#include <vector>

#include "features/search/suggestions/word_list.hpp"

namespace rk::search {

struct Completion {
  const Word* word;
  float rank;
};

// With kOne, a word may start with the prefix after one letter of that is added, dropped or changed.
enum class Typos : uint8_t { kNone, kOne };

// Gives up to `most`, the highest rank first, and equals in the order of the list.
std::vector<Completion> complete(const WordList& words, std::string_view prefix, Typos typos, size_t most);

}  // namespace rk::search
