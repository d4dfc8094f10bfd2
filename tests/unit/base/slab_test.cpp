#include "redkite/base/memory/slab.hpp"

#include <cstring>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory/pages.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

TEST(Slab, TheGoodSizeOfALargerBlockIsWhatItAddsToTheUsedMemory) {
  Slab slab;
  for (size_t size = Slab::kLargestSlot + 1; size <= 8 * Slab::kLargestSlot; size += size / 10) {
    const size_t used_before = heap::used_bytes();
    void* block = slab.allocate(size);
    EXPECT_NEAR(heap::used_bytes() - used_before, Slab::good_size(size), 64) << size;
    EXPECT_LE(Slab::good_size(size), size + size / 4);
    slab.release(block, size);
  }
}

TEST(Slab, ClassesAreTightAndAligned) {
  Slab slab(64);
  for (size_t size = 8; size <= Slab::kLargestSlot; size += 1 + size / 50) {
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
  for (size_t i = 0; i < all.size(); ++i) {
    if (i % 10 == 0) {
      kept.insert(all[i]);
    } else {
      slab.release(all[i], kSize);
    }
  }
  ASSERT_TRUE(slab.is_sparse());

  while (slab.evacuate_page([&](void* block) {
    ASSERT_EQ(kept.erase(block), 1U);
    kept.insert(std::memcpy(slab.allocate(kSize), block, kSize));
    slab.release(block, kSize);
  })) {
    slab.check_invariants();
  }

  EXPECT_LT(slab.held_bytes(), slab.live_bytes() * 11 / 10);
  for (void* block : kept) {
    EXPECT_EQ(static_cast<char*>(block)[0], 7);
    slab.release(block, kSize);
  }
}

TEST(Slab, ClosedPagesEmptyInOnePassWhileBlocksComeAndGo) {
  std::mt19937 random(1);
  Slab slab;
  std::vector<std::pair<void*, size_t>> blocks;
  const auto add = [&] {
    const size_t size = 300 + random() % 3 * 700;
    blocks.emplace_back(slab.allocate(size), size);
  };
  const auto remove = [&] {
    std::swap(blocks[random() % blocks.size()], blocks.back());
    slab.release(blocks.back().first, blocks.back().second);
    blocks.pop_back();
  };
  for (int i = 0; i < 20'000; ++i) add();
  for (int i = 0; i < 15'000; ++i) remove();
  ASSERT_GT(slab.reclaimable_bytes(), 2 * slab.live_bytes());

  while (slab.close_sparse_page()) slab.check_invariants();
  for (int i = 0; i < 500; ++i) {
    add();
    remove();
  }
  slab.reopen_page();
  slab.check_invariants();
  for (auto& [block, size] : blocks) {
    if (Slab::should_move(block, size)) slab.release(std::exchange(block, slab.allocate(size)), size);
  }

  slab.check_invariants();
  EXPECT_FALSE(slab.has_closed_pages());
  EXPECT_LT(slab.held_bytes(), slab.live_bytes() * 115 / 100);
  while (!blocks.empty()) remove();
}

TEST(Slab, TighteningLeavesLittleResidentBesideTheBlocks) {
  Slab slab;
  std::map<void*, size_t> sizes;
  std::vector<std::pair<void*, size_t>> doomed;
  for (size_t size = 128; size < 512; size += 8) {
    for (size_t count = 0; count < kPageBytes / size; ++count) {
      void* block = std::memset(slab.allocate(size), static_cast<int>(size / 8), size);
      if (count % 8 == 0) {
        sizes[block] = size;
      } else {
        doomed.emplace_back(block, size);
      }
    }
  }
  for (const auto& [block, size] : doomed) slab.release(block, size);

  for (size_t round = 0; round < Slab::kMaxClasses; ++round) {
    slab.tighten_a_class(8192, [&](void* block) {
      const size_t size = sizes.extract(block).mapped();
      sizes[std::memcpy(slab.allocate(size), block, size)] = size;
      slab.release(block, size);
    });
    slab.check_invariants();
  }

  std::set<Page*> pages;
  for (const auto& [block, size] : sizes) pages.insert(Page::holding(block));
  size_t resident_bytes = 0;
  for (const Page* page : pages) {
    std::vector<unsigned char> resident(kPageBytes / getpagesize());
    ASSERT_EQ(mincore(page->memory(), kPageBytes, resident.data()), 0);
    resident_bytes += std::ranges::count(resident, 1) * getpagesize();
  }
  EXPECT_LE(resident_bytes, slab.live_bytes() + pages.size() * getpagesize());
  for (const auto& [block, size] : sizes) {
    EXPECT_EQ(std::string_view(static_cast<char*>(block), size),
              std::string(size, static_cast<char>(size / 8)));
    slab.release(block, size);
  }
}

// The invariants say that the head of each list has what is sought, so that no call walks over regions.
TEST(Pages, ListsStayTrueAsRegionsComeAndGo) {
  std::mt19937 random(1);
  std::set<Page*> taken;
  for (const size_t target : {1200, 100, 700, 0}) {
    while (taken.size() < target) ASSERT_TRUE(taken.insert(take_page()).second);
    check_page_invariants();
    while (taken.size() > target) {
      give_back_page(taken.extract(std::next(taken.begin(), random() % taken.size())).value());
      if (random() % 16 == 0) memory::return_some_pages();
      if (random() % 64 == 0) memory::tend_pages();
      check_page_invariants();
    }
  }
  while (memory::return_some_pages()) check_page_invariants();
}

TEST(Memory, FillsExactlyTheRangeWithZeros) {
  for (const size_t size : {100, 3'000'001}) {
    std::vector<char> bytes(size + 20, 'x');
    memory::fill_with_zeros(std::span(bytes).subspan(10, size));
    EXPECT_EQ(std::ranges::count(bytes, '\0'), size);
    EXPECT_EQ(std::string({bytes[9], bytes[size + 10]}), "xx");
  }
}

TEST(Heap, CountsOverAlignedObjects) {
  struct alignas(256) Wide {
    char bytes[1 << 20];
  };
  const size_t before = heap::used_bytes();
  auto wide = std::make_unique<Wide>();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(wide.get()) % alignof(Wide), 0U);
  EXPECT_GT(heap::used_bytes(), before + sizeof(Wide) * 9 / 10);
  wide.reset();
  EXPECT_LT(heap::used_bytes(), before + sizeof(Wide) / 10);
}

}  // namespace
}  // namespace rk
