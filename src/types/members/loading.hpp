// Loading a set or a hash from a file.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "redkite/rdb/value_reader.hpp"

namespace rk {

// No longer collection is ever packed into its entry.
inline constexpr size_t kMostInFirstBatch = 512;

// For at most kMostInFirstBatch elements.
bool names_differ(std::span<const Element> elements);

// `next()` gives each of the `count` elements. `add(members, element)` says whether it was new.
template <Value T>
Entry* load_members(rdb::ValueReader& reader, size_t count, auto next, auto add) {
  constexpr const char* kRepeated = "a member or field comes twice";
  std::vector<Element>& batch = reader.batch;
  const auto read_batch = [&](size_t size) {
    batch.clear();
    while (batch.size() < size) batch.push_back(next());
  };
  return reader.build<T>([&](T& members) {
    read_batch(std::min(count, kMostInFirstBatch));
    rdb::require(names_differ(batch), kRepeated);
    members.load(batch, count);

    std::array<std::string_view, 32> names;
    for (size_t left = count - batch.size(); left > 0; left -= batch.size()) {
      read_batch(std::min(left, names.size()));
      std::ranges::transform(batch, names.begin(), &Element::name);
      members.prefetch({names.data(), batch.size()});
      for (const Element& element : batch) rdb::require(add(members, element), kRepeated);
    }
  });
}

}  // namespace rk
