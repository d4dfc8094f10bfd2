#include "features/search/aggregate/words.hpp"

namespace rk::search::aggregate {

Result<std::vector<NamedSortKey>> parse_sort_keys(Argv words) {
  constexpr size_t kMostKeys = 8;
  std::vector<NamedSortKey> keys;
  for (const std::string_view word : words) {
    const bool is_descending = equals_ignoring_case(word, "DESC");
    if (word.starts_with('@')) {
      if (keys.size() == kMostKeys)
        return fail("SEARCH_LIMIT_OVER Cannot sort by more than {} fields", kMostKeys);
      keys.push_back({word.substr(1)});
    } else if (!is_descending && !equals_ignoring_case(word, "ASC")) {
      return fail("SEARCH_PARSE_ARGS MISSING ASC or DESC after sort field ({})", word);
    } else if (!keys.empty()) {
      keys.back().is_descending = is_descending;
    }
  }
  return keys;
}

}  // namespace rk::search::aggregate
