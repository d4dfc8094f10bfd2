// Groups of words that stand for each other. Words only ever join groups.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "redkite/base/hash.hpp"

namespace rk::search {

class Synonyms {
 public:
  void add(std::string_view folded_word, std::string_view group) {
    std::vector<std::string>& groups = groups_by_word_[std::string(folded_word)];
    if (std::ranges::count(groups, group) == 0) groups.emplace_back(group);
  }

  std::span<const std::string> groups_of(std::string_view folded_word) const {
    if (groups_by_word_.empty()) return {};
    const auto found = groups_by_word_.find(folded_word);
    return found == groups_by_word_.end() ? std::span<const std::string>() : found->second;
  }
  const StringMap<std::vector<std::string>>& groups_by_word() const { return groups_by_word_; }

 private:
  StringMap<std::vector<std::string>> groups_by_word_;
};

}  // namespace rk::search
