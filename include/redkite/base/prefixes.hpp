// Finds the keys of a sorted map that some text starts with, without trying them all.
#pragma once

#include <algorithm>
#include <string_view>

namespace rk {

// Visits the map's pairs, longest key first. `visit` must not add or remove any.
template <class SortedMap>
void for_each_prefix_of(std::string_view text, SortedMap& map, auto visit) {
  for (auto after = map.upper_bound(text); after != map.begin();) {
    auto& pair = *--after;
    const size_t shared = std::ranges::mismatch(text, pair.first).in1 - text.begin();
    if (shared == pair.first.size()) {
      visit(pair);
    } else {
      after = map.upper_bound(text.substr(0, shared));  // Any longer prefix would have come after this key.
    }
  }
}

}  // namespace rk
