#include "features/search/text/stop_words.hpp"

#include <algorithm>

#include "features/search/text/folding.hpp"
#include "redkite/base/text.hpp"

namespace rk::search {

StopWords::StopWords(Argv words) {
  for (const std::string_view word : words) words_.push_back(folded(word));
  std::ranges::sort(words_);
  words_.erase(std::unique(words_.begin(), words_.end()), words_.end());
  for (const std::string& word : words_) sizes_by_initial_[initial_of(word)] |= bit_for_size(word);
}

const StopWords& StopWords::english() {
  static const StopWords kWords(
      split_at("a an and are as at be but by for if in into is it no not of on or such that the their then "
               "there these they this to was will with",
               " "));
  return kWords;
}

bool StopWords::search(std::string_view word) const {
  return std::binary_search(words_.begin(), words_.end(), word);
}

}  // namespace rk::search
