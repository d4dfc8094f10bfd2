#include "types/members/loading.hpp"

#include <bit>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"

namespace rk {

bool names_differ(std::span<const Element> elements) {
  RK_CHECK(elements.size() <= kMostInFirstBatch);
  std::array<uint16_t, 2 * kMostInFirstBatch> slots;  // Indexes, plus one.
  const size_t mask = std::bit_ceil(2 * elements.size()) - 1;
  std::fill_n(slots.begin(), mask + 1, 0);
  for (size_t i = 0; i < elements.size(); ++i) {
    size_t slot = hash_of(elements[i].name) & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (elements[slots[slot] - 1].name == elements[i].name) return false;
    }
    slots[slot] = i + 1;
  }
  return true;
}

}  // namespace rk
