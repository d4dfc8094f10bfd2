#include "features/search/text/edit_distance.hpp"

#include <algorithm>

#include "features/search/text/folding.hpp"

namespace rk::search {

EditDistance::EditDistance(std::string_view word, int most_edits)
    : word_(letters_of(word)),
      most_edits_(most_edits),
      width_(2 * most_edits + 1),
      rows_((word_.size() + most_edits + 2) * width_, most_edits + 1),
      ends_{0} {
  for (int size = 0; size <= std::min<ptrdiff_t>(most_edits, std::ssize(word_)); ++size)
    row(0)[most_edits + size] = size;
}

bool EditDistance::add_row(char32_t letter) {
  const int too_far = most_edits_ + 1;
  const size_t letters = ends_.size() - 1;
  const int* above = row(letters - 1);
  int* cells = row(letters);
  int least = too_far;
  for (size_t cell = 0; cell < width_; ++cell) {
    const ptrdiff_t size = static_cast<ptrdiff_t>(letters + cell) - most_edits_;
    int edits = too_far;
    if (size >= 0 && size <= std::ssize(word_)) {
      if (size > 0) edits = above[cell] + (word_[size - 1] == letter ? 0 : 1);
      if (cell + 1 < width_) edits = std::min(edits, above[cell + 1] + 1);
      if (cell > 0) edits = std::min(edits, cells[cell - 1] + 1);
    }
    cells[cell] = edits;
    least = std::min(least, edits);
  }
  return least < too_far;
}

std::optional<int> EditDistance::to(std::string_view other) {
  const size_t shared_bytes = std::ranges::mismatch(measured_, other).in1 - measured_.begin();
  if (is_hopeless_) ends_.pop_back();
  while (ends_.back() > shared_bytes) ends_.pop_back();
  is_hopeless_ = false;
  std::string_view rest = other.substr(ends_.back());
  while (!rest.empty() && !is_hopeless_) {
    const char32_t letter = take_letter(rest);
    ends_.push_back(other.size() - rest.size());
    is_hopeless_ = !add_row(letter);
  }
  measured_ = other.substr(0, ends_.back());

  const size_t letters = ends_.size() - 1;
  if (is_hopeless_ || letters + most_edits_ < word_.size()) return std::nullopt;
  const int edits = row(letters)[word_.size() + most_edits_ - letters];
  if (edits > most_edits_) return std::nullopt;
  return edits;
}

std::optional<std::string_view> EditDistance::hopeless_start() const {
  if (!is_hopeless_) return std::nullopt;
  return measured_;
}

}  // namespace rk::search
