// Words that are too common to index.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/resp/argv.hpp"

namespace rk::search {

class StopWords {
 public:
  explicit StopWords(Argv words);
  static const StopWords& english();

  bool contains(std::string_view folded_word) const {
    return (sizes_by_initial_[initial_of(folded_word)] & bit_for_size(folded_word)) != 0 &&
           search(folded_word);
  }
  // Folded and sorted.
  const std::vector<std::string>& words() const { return words_; }

 private:
  static constexpr size_t kInitials = 32;

  static size_t initial_of(std::string_view word) { return word.empty() ? 0 : uint8_t(word[0]) % kInitials; }
  static uint32_t bit_for_size(std::string_view word) { return 1U << word.size() % 32; }
  bool search(std::string_view word) const;

  std::vector<std::string> words_;
  uint32_t sizes_by_initial_[kInitials] = {};  // Rules out most words without a search.
};

}  // namespace rk::search
