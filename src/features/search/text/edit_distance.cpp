#include "features/search/text/edit_distance.hpp"

#include <algorithm>

#include "features/search/text/folding.hpp"
#include "redkite/base/bytes.hpp"

namespace rk::search {

namespace {

std::vector<std::string_view> split_into_letters(std::string_view text) {
  std::vector<std::string_view> letters;
  while (!text.empty()) letters.push_back(take_letter_bytes(text));
  return letters;
}

}  // namespace

EditDistance::EditDistance(std::string_view word, int most_edits)
    : word_(split_into_letters(word)),
      most_edits_(most_edits),
      width_(2 * most_edits + 1),
      rows_((word_.size() + most_edits + 2) * width_, most_edits + 1),
      ends_{0} {
  for (int size = 0; size <= std::min<ptrdiff_t>(most_edits, std::ssize(word_)); ++size)
    row(0)[most_edits + size] = size;
}

bool EditDistance::add_row(std::string_view letter) {
  const int too_far = most_edits_ + 1;
  const size_t letters = ends_.size() - 1;
  const int* above = row(letters - 1);
  int* cells = row(letters);
  int least = too_far;
  for (size_t cell = 0; cell < width_; ++cell) {
    const ptrdiff_t size = static_cast<ptrdiff_t>(letters + cell) - most_edits_;
    int edits = too_far;
    if (size >= 0 && size <= std::ssize(word_)) {
      if (size > 0) edits = above[cell] + (same_bytes(word_[size - 1], letter) ? 0 : 1);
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
    const std::string_view letter = take_letter_bytes(rest);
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

// Some letter was hopeless only because no edit was left, so only the word's own letters can take its place.
std::optional<std::string> EditDistance::next_hopeful() const {
  if (!is_hopeless_) return std::nullopt;
  const size_t letters = ends_.size() - 2;
  const std::string_view head = std::string_view(measured_).substr(0, ends_[letters]);
  const std::string_view failed = std::string_view(measured_).substr(head.size());
  std::string_view next;
  for (size_t cell = 0; cell < width_; ++cell) {
    const size_t place = letters + cell - most_edits_;
    if (place >= word_.size() || rows_[letters * width_ + cell] > most_edits_) continue;
    if (word_[place] > failed && (next.empty() || word_[place] < next)) next = word_[place];
  }
  return next.empty() ? end_of_prefix(head) : std::string(head).append(next);
}

}  // namespace rk::search
