#include "redkite/base/memory/spare_blocks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <utility>

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory/heap_count.hpp"
#include "redkite/base/memory/heap.hpp"

namespace rk::spare_blocks {
namespace {

// Mimalloc puts blocks of one size class in a shared page, cuts larger ones from a segment, and maps the
// largest one by one.
constexpr size_t kLargestInClass = size_t{128} * 1024;
constexpr size_t kLargestInSegment = size_t{16} << 20;
constexpr size_t kSmallestStep = 4096;
constexpr size_t kBytesReturnedAtOnce = size_t{512} * 1024;

struct Spare {
  Spare* next;
  size_t bytes;
};

struct Pile {
  Spare* top = nullptr;
  size_t bytes = 0;
};

// One for each size class, and the last for all larger blocks.
constinit std::array<Pile, kLargestInClass / kSmallestStep + 2> piles;
constinit size_t waiting_bytes = 0;

Pile& pile_for(size_t size) {
  return size > kLargestInClass ? piles.back() : piles[rounded_to_class(size) / kSmallestStep];
}

std::span<char> take(Pile& pile) {
  Spare* spare = std::exchange(pile.top, pile.top->next);
  pile.bytes -= spare->bytes;
  waiting_bytes -= spare->bytes;
  ASAN_UNPOISON_MEMORY_REGION(spare, spare->bytes);
  return {reinterpret_cast<char*>(spare), spare->bytes};
}

// All but the first of the kernel's pages, where mimalloc links its free blocks.
void drop_memory(std::span<char> block) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t lead = page - reinterpret_cast<uintptr_t>(block.data()) % page;
  if (lead < block.size()) madvise(&block[lead], (block.size() - lead) / page * page, MADV_DONTNEED);
}

}  // namespace

size_t rounded_to_class(size_t size) {
  if (size > kLargestInClass) return size;
  const size_t step = std::max(kSmallestStep, std::bit_floor(size) / 4);
  return (size + step - 1) & ~(step - 1);
}

void* allocate(size_t size) {
  const size_t bytes = rounded_to_class(size);
  Pile& pile = pile_for(size);
  if (pile.top != nullptr && pile.top->bytes == bytes) return heap::count(take(pile).data(), bytes);
  // Blocks of other sizes go back still resident, for mimalloc to join and cut anew.
  for (size_t freed = 0; pile.top != nullptr && freed < bytes;) {
    const std::span<char> block = take(pile);
    freed += block.size();
    std::free(block.data());
  }
  return heap::allocate(bytes);
}

void release(void* block, size_t size) {
  if (size > kLargestInSegment) return heap::release_without_stalling(block);
  const size_t bytes = rounded_to_class(size);
  heap::uncount(block);
  Pile& pile = pile_for(size);
  pile.top = new (block) Spare{pile.top, bytes};
  pile.bytes += bytes;
  waiting_bytes += bytes;
  ASAN_POISON_MEMORY_REGION(pile.top + 1, bytes - sizeof(Spare));
}

void* resize(void* block, size_t old_size, size_t new_size) {
  if (rounded_to_class(old_size) == rounded_to_class(new_size)) return block;
  const size_t kept = std::min(old_size, new_size);
  if (kept > kLargestInClass) return heap::reallocate(block, new_size);
  void* moved = std::memcpy(allocate(new_size), block, kept);
  release(block, old_size);
  return moved;
}

bool return_some(size_t kept_bytes) {
  for (size_t returned = 0; returned < kBytesReturnedAtOnce && waiting_bytes > kept_bytes;) {
    const std::span<char> block = take(*std::ranges::max_element(piles, {}, &Pile::bytes));
    returned += block.size();
    drop_memory(block);
    std::free(block.data());
  }
  return waiting_bytes > kept_bytes;
}

}  // namespace rk::spare_blocks
