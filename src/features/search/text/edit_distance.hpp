// The Levenshtein distance, in letters, from one word to many others. It is quickest when those come in
// sorted order, since the work for the start that a word shares with the one before is not repeated.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rk::search {

class EditDistance {
 public:
  EditDistance(std::string_view word, int most_edits);

  // Nothing if it takes more than the most edits.
  std::optional<int> to(std::string_view other);
  // After `to` has given nothing: a start of that word with which no near word begins, if it has one.
  std::optional<std::string_view> hopeless_start() const;

 private:
  int* row(size_t letters) { return &rows_[letters * width_]; }
  // Returns whether any cell of the new row is within reach.
  bool add_row(char32_t letter);

  std::u32string word_;
  int most_edits_;
  // Row n has the distances from the first n letters of the other word to those starts of `word_` that have
  // from n - most_edits to n + most_edits letters. No others can be within reach.
  size_t width_;
  std::vector<int> rows_;
  std::string measured_;      // The start of the other word that the rows are about.
  std::vector<size_t> ends_;  // Of its letters, after a zero.
  bool is_hopeless_ = false;
};

}  // namespace rk::search
