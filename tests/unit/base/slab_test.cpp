#include "redkite/base/memory/slab.hpp"

#include <cstring>
#include <set>

#include <gtest/gtest.h>

namespace rk {
namespace {

TEST(Slab, ClassesAreTightAndAligned) {
  Slab slab;
  for (size_t size = 8; size <= 2 * Slab::kLargestSlot; size += 1 + size / 50) {
    EXPECT_GE(Slab::good_size(size), size);
    EXPECT_LE(Slab::good_size(size), size + size / 7 + 3);
  }
  for (size_t size = 64; size <= Slab::kLargestSlot; size += 64) {
    void* first = slab.allocate(size);
    void* second = slab.allocate(size);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(second) % 64, 0U) << size;
    slab.release(first, size);
    slab.release(second, size);
  }
  EXPECT_EQ(slab.held_bytes(), 0U);
}

TEST(Slab, ABlockGrowsIntoItsSpareBytesAndGivesThemUpOnShrinking) {
  Slab slab;
  void* block = slab.resize(slab.allocate(2000), 2000, 3000, 750);
  EXPECT_GE(Slab::size_taken(block, 3000), 3750U);

  EXPECT_EQ(slab.resize(block, 3000, 3750), block);

  block = slab.resize(block, 3750, 1000);
  EXPECT_EQ(slab.live_bytes(), Slab::good_size(1000));
  block = slab.resize(block, 1000, Slab::kLargestSlot - 1, 4000);
  EXPECT_EQ(slab.live_bytes(), Slab::kLargestSlot);
  slab.release(block, Slab::kLargestSlot - 1);
  EXPECT_EQ(slab.held_bytes(), 0U);
}

TEST(Slab, EvacuationPacksWhatIsLeft) {
  constexpr size_t kSize = 400;
  Slab slab;
  std::vector<void*> all(40'000);
  for (void*& block : all) block = std::memset(slab.allocate(kSize), 7, kSize);
  std::set<void*> kept;
  for (size_t i = 0; i < all.size(); ++i)
    i % 10 == 0 ? static_cast<void>(kept.insert(all[i])) : slab.release(all[i], kSize);
  ASSERT_TRUE(slab.is_sparse());

  while (slab.evacuate_page([&](void* block) {
    ASSERT_EQ(kept.erase(block), 1U);
    kept.insert(std::memcpy(slab.allocate(kSize), block, kSize));
    slab.release(block, kSize);
  })) {
  }

  EXPECT_LT(slab.held_bytes(), slab.live_bytes() * 11 / 10);
  for (void* block : kept) {
    EXPECT_EQ(static_cast<char*>(block)[0], 7);
    slab.release(block, kSize);
  }
}

}  // namespace
}  // namespace rk
