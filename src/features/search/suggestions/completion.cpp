#include "features/search/suggestions/completion.hpp"

#include <algorithm>
#include <cmath>

#include "features/search/text/folding.hpp"

namespace rk::search {
namespace {

constexpr float kScoreOfExactWord = 0x1p31F;

bool ranks_higher(const Completion& a, const Completion& b) {
  return a.rank != b.rank ? a.rank > b.rank : a.word->key() < b.word->key();
}

std::string_view first_letter(std::string_view text) { return take_letter_bytes(text); }

// The starts that are at most one typo from the prefix, in order, and without those that a shorter one
// covers. Only letters that some word has in that place are tried.
std::vector<std::string> starts_near(const WordList& words, std::string_view prefix) {
  std::vector<std::string> starts;
  for (std::string_view tail = prefix; !tail.empty(); take_letter(tail)) {
    const std::string head(prefix.substr(0, prefix.size() - tail.size()));
    const std::string_view later = tail.substr(first_letter(tail).size());
    starts.push_back(head + std::string(later));
    if (later.empty()) break;  // Dropping the last letter covers all else that can happen there.
    for (auto at = words.first_with(head); at != words.end() && at->folded_text().starts_with(head);) {
      const std::string_view rest = at->folded_text().substr(head.size());
      if (rest.empty()) {
        ++at;
        continue;
      }
      const std::string branch = head + std::string(first_letter(rest));
      starts.push_back(branch + std::string(later));
      starts.push_back(branch + std::string(tail));
      at = words.first_after(branch);
    }
  }
  std::ranges::sort(starts);
  std::vector<std::string> shortest;
  for (std::string& start : starts) {
    if (shortest.empty() || !start.starts_with(shortest.back())) shortest.push_back(std::move(start));
  }
  return shortest;
}

class BestCompletions {
 public:
  BestCompletions(std::string_view prefix, size_t most)
      : prefix_(folded(prefix)),
        prefix_letters_(count_letters(prefix)),
        prefix_bytes_(prefix.size()),
        most_(most) {}

  const std::string& prefix() const { return prefix_; }

  void offer(WordList::Iterator first, WordList::Iterator end, int typos) {
    const double factor = std::exp(-2 * typos);
    for (; first != end; ++first) {
      const Word& word = *first;
      const bool is_exact = word.letters() == prefix_letters_ && word.text() == prefix_;
      const auto score = static_cast<float>((is_exact ? kScoreOfExactWord : word.score) * factor);
      // Redis measures the prefix in bytes, and the word in letters.
      const double gap = std::abs(static_cast<double>(word.letters()) - static_cast<double>(prefix_bytes_));
      if (static_cast<double>(score) * score < least_square_ * (1 + gap)) continue;
      keep({&word, static_cast<float>(score / std::sqrt(1 + gap))});
    }
  }

  std::vector<Completion> take() {
    std::ranges::sort_heap(best_, ranks_higher);
    return std::move(best_);
  }

 private:
  void keep(Completion completion) {
    if (best_.size() == most_) {
      if (!ranks_higher(completion, best_.front())) return;
      std::ranges::pop_heap(best_, ranks_higher);
      best_.pop_back();
    }
    best_.push_back(completion);
    std::ranges::push_heap(best_, ranks_higher);
    const double lowest = best_.front().rank;
    if (best_.size() == most_ && std::isnormal(best_.front().rank) && lowest > 0)
      least_square_ = lowest * lowest * (1 - 1e-6);
  }

  std::string prefix_;
  size_t prefix_letters_;
  size_t prefix_bytes_;
  size_t most_;
  std::vector<Completion> best_;  // A heap with the lowest on top.
  double least_square_ = 0;       // Of a rank that could still be kept. It spares most words a root.
};

}  // namespace

std::vector<Completion> complete(const WordList& words, std::string_view prefix, Typos typos, size_t most) {
  RK_CHECK(most > 0);
  BestCompletions best(prefix, most);
  const WordList::Iterator first = words.first_with(best.prefix());
  const WordList::Iterator end = words.first_after(best.prefix());
  // To Redis, even the first letter after an empty prefix is a typo.
  best.offer(first, end, typos == Typos::kOne && prefix.empty() ? 1 : 0);
  if (typos == Typos::kNone) return best.take();

  for (const std::string& start : starts_near(words, best.prefix())) {
    if (best.prefix().starts_with(start)) {
      best.offer(words.first_with(start), first, 1);
      best.offer(end, words.first_after(start), 1);
    } else if (!start.starts_with(best.prefix())) {
      const WordList::Iterator at = words.first_with(start);
      if (at != words.end() && at->folded_text().starts_with(start))
        best.offer(at, words.first_after(start), 1);
    }
  }
  return best.take();
}

}  // namespace rk::search
