// Splits the text of a field into words.
#pragma once

#include <string>
#include <string_view>

#include "features/search/text/language.hpp"
#include "features/search/text/stop_words.hpp"

namespace rk::search {

// Punctuation and white space end a word, unless a backslash comes before. Underscores do not.
bool separates_words(char byte);

class Tokenizer {
 public:
  // Chinese has no spaces, so each of its characters counts as a word.
  Tokenizer(std::string_view text, Language language, const StopWords& stop_words)
      : rest_(text), splits_ideographs_(language == Language::kChinese), stop_words_(stop_words) {}

  // Moves to the next word that is no stop word. Returns false at the end.
  bool next();
  // Folded, and without its backslashes. The view dies at the next step.
  std::string_view word() const { return word_; }
  // The part of the text that it came from.
  std::string_view written() const { return written_; }

 private:
  size_t size_of_ideograph_at(size_t offset) const;
  void take_word();
  void normalise();

  std::string_view rest_;
  bool splits_ideographs_;
  const StopWords& stop_words_;
  std::string_view written_;
  std::string_view word_;
  std::string normalised_;
};

}  // namespace rk::search
