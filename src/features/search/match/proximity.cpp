#include "features/search/match/proximity.hpp"

#include <algorithm>
#include <cmath>

namespace rk::search {
namespace {

bool are_close_in_order(std::span<const Positions> parts, int64_t widest) {
  for (const uint32_t first : parts[0]) {
    uint32_t last = first;
    for (size_t part = 1; part < parts.size() && last - first <= widest; ++part) {
      const auto next = std::ranges::upper_bound(parts[part], last);
      if (next == parts[part].end()) return false;
      last = *next;
    }
    if (last - first <= widest) return true;
  }
  return false;
}

// A window starts at the least position that may yet be of use, and reaches to the next one of each part.
bool are_close_in_any_order(std::span<const Positions> parts, int64_t widest) {
  for (uint32_t start = 0;;) {
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (const Positions& part : parts) {
      const auto next = std::ranges::lower_bound(part, start);
      if (next == part.end()) return false;
      first = std::min(first, *next);
      last = std::max(last, *next);
    }
    if (last - first <= widest) return true;
    start = last - widest;
  }
}

uint32_t least_gap(const Positions& a, const Positions& b) {
  uint32_t least = UINT32_MAX;
  for (auto in_a = a.begin(), in_b = b.begin(); in_a != a.end() && in_b != b.end() && least > 1;) {
    least = std::min(least, std::max(*in_a, *in_b) - std::min(*in_a, *in_b));
    ++(*in_b > *in_a ? in_a : in_b);
  }
  return least;
}

}  // namespace

bool are_close(std::span<const Positions> parts, Proximity proximity) {
  if (parts.size() < 2) return true;
  const int64_t widest =
      std::min<int64_t>(proximity.slop.value_or(UINT32_MAX), UINT32_MAX) + std::ssize(parts) - 1;
  return proximity.is_in_order ? are_close_in_order(parts, widest) : are_close_in_any_order(parts, widest);
}

uint32_t spread_of(std::span<const Positions> parts) {
  double sum = 0;
  for (size_t part = 1; part < parts.size(); ++part)
    sum += std::pow(least_gap(parts[part - 1], parts[part]), 2);
  return static_cast<uint32_t>(std::min<double>(std::sqrt(sum), UINT32_MAX));
}

}  // namespace rk::search
