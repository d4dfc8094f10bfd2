// The Levenshtein distance, in letters, from one word to many others. It is quickest when those come in
// sorted order, since the work for the start that a word shares with the one before is not repeated.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "features/search/time_limit.hpp"

namespace rk::search {

class EditDistance {
 public:
  // The word must outlive it.
  EditDistance(std::string_view word, int most_edits);

  // Nothing if it takes more than the most edits.
  std::optional<int> to(std::string_view other);
  // After `to`: if that word's start rules it out, the least later text that may be near, or "" if none may.
  std::optional<std::string> next_hopeful() const;

  // Calls `visit` with each item of a sorted list whose text is near, until it returns false or
  // the time is over. `seek` gives the first item whose text is not less than its argument.
  void visit_near(const auto& list, auto text_of, auto seek, TimeLimit& limit, auto visit) {
    for (auto at = list.begin(); at != list.end() && !limit.is_over();) {
      if (to(text_of(*at)) && !visit(*at)) return;
      const std::optional<std::string> next = next_hopeful();
      if (next && next->empty()) return;
      ++at;
      for (int steps = 0; next && at != list.end() && text_of(*at) < *next; ++steps) {
        if (steps < kStepsOfASeek) {
          ++at;
        } else {
          at = seek(*next);
        }
      }
    }
  }

 private:
  static constexpr int kStepsOfASeek = 4;

  int* row(size_t letters) { return &rows_[letters * width_]; }
  // Returns whether any cell of the new row is within reach.
  bool add_row(std::string_view letter);

  std::vector<std::string_view> word_;  // Its letters.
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
