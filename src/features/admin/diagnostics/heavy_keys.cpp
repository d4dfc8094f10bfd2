#include "features/admin/diagnostics/heavy_keys.hpp"

#include <algorithm>

namespace rk {

void HeavyKeys::add(std::string_view key, uint64_t weight) {
  if (const auto found = tallies_.find(key); found != tallies_.end()) {
    found->second.seen += weight;
    return;
  }
  if (tallies_.size() == kCapacity) drop_lighter_half();
  tallies_.emplace(key, Tally{weight, heaviest_dropped_});
}

void HeavyKeys::drop_lighter_half() {
  std::vector<uint64_t> weights;
  weights.reserve(tallies_.size());
  for (const auto& [key, tally] : tallies_) weights.push_back(tally.at_most());
  const auto median = weights.begin() + std::ssize(weights) / 2;
  std::nth_element(weights.begin(), median, weights.end());
  heaviest_dropped_ = *median;
  std::erase_if(tallies_, [this](const auto& named) { return named.second.at_most() <= heaviest_dropped_; });
}

std::vector<std::pair<std::string_view, uint64_t>> HeavyKeys::top(size_t count) const {
  std::vector<std::pair<std::string_view, uint64_t>> keys;
  keys.reserve(tallies_.size());
  for (const auto& [key, tally] : tallies_) keys.emplace_back(key, tally.seen);
  std::ranges::sort(keys, std::greater(), [](const auto& named) { return named.second; });
  keys.resize(std::min(count, keys.size()));
  return keys;
}

}  // namespace rk
