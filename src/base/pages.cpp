#include "base/pages.hpp"

#include <array>
#include <bitset>
#include <cstdlib>
#include <new>

#include <sys/mman.h>

#include "redkite/base/log.hpp"
#include "redkite/base/memory.hpp"

namespace rk {
namespace {

constexpr size_t kRegionPages = kRegionBytes / kPageBytes;
constexpr size_t kBytesInSmallPages = size_t{8} << 20;
constexpr size_t kPagesInHugePage = (size_t{2} << 20) / kPageBytes;
constexpr size_t kPagesReturnedAtOnce = 8;

using PageSet = std::bitset<kRegionPages>;

struct Region {
  std::array<Page, kRegionPages> pages;  // First, as Page::holding expects.
  PageSet free;
  PageSet idle;      // Free, and still resident.
  PageSet returned;  // Free, after having been given back to the kernel.
  Region* next = nullptr;
};

constinit Region* first_region = nullptr;
constinit size_t idle_pages = 0;

// Huge pages save TLB misses, but would make a small server look big, and would refill the holes that
// returned pages leave.
void advise_page_size(Region* region) {
  const bool huge = region->returned.none();
  const size_t skipped = huge && region == first_region ? kBytesInSmallPages : 0;
  madvise(reinterpret_cast<char*>(region) + skipped, kRegionBytes - skipped,
          huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void map_region(Region*& link) {
  void* mapped = mmap(nullptr, 2 * kRegionBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    log::warning("Out of memory: the kernel refused to map more");
    std::abort();
  }
  const size_t lead = kRegionBytes - reinterpret_cast<uintptr_t>(mapped) % kRegionBytes;
  char* start = static_cast<char*>(mapped) + lead;
  munmap(mapped, lead);
  if (lead < kRegionBytes) munmap(start + kRegionBytes, kRegionBytes - lead);
  // Before the first touch, which decides the size of the first page.
  madvise(start, kRegionBytes, first_region == nullptr ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  link = new (start) Region;
  link->free.set().reset(0);
  advise_page_size(link);
}

Region* region_with_free_page() {
  Region** link = &first_region;
  while (*link != nullptr && (idle_pages > 0 ? (*link)->idle : (*link)->free).none()) link = &(*link)->next;
  if (*link == nullptr) map_region(*link);
  return *link;
}

// Touching the first page of a fresh huge page makes its neighbours resident too.
void note_huge_page(Region* region, size_t index) {
  if (region->returned.any() || (region == first_region && index * kPageBytes < kBytesInSmallPages)) return;
  for (++index; index % kPagesInHugePage != 0; ++index, ++idle_pages) region->idle.set(index);
}

void return_idle_page(Region*& link) {
  Region* region = link;
  const size_t index = region->idle._Find_first();
  const bool first_hole = region->returned.none();
  region->idle.reset(index);
  region->returned.set(index);
  --idle_pages;
  if (first_hole) advise_page_size(region);
  madvise(region->pages[index].memory(), kPageBytes, MADV_DONTNEED);
  if (region != first_region && region->idle.none() && region->free.count() == kRegionPages - 1) {
    link = region->next;
    munmap(region, kRegionBytes);
  }
}

}  // namespace

Page* take_page() {
  Region* region = region_with_free_page();
  const size_t index = (idle_pages > 0 ? region->idle : region->free)._Find_first();
  if (idle_pages > 0) {
    --idle_pages;
  } else if (index % kPagesInHugePage == 0 || (index == 1 && region != first_region)) {
    note_huge_page(region, index);
  }
  region->free.reset(index);
  region->idle.reset(index);
  if (region->returned.test(index) && region->returned.reset(index).none()) advise_page_size(region);
  return &region->pages[index];
}

void give_back_page(Page* page) {
  auto* region = reinterpret_cast<Region*>(reinterpret_cast<uintptr_t>(page) / kRegionBytes * kRegionBytes);
  const size_t index = page - region->pages.data();
  region->free.set(index);
  region->idle.set(index);
  ++idle_pages;
}

bool memory::return_some_pages(size_t kept) {
  for (size_t count = 0; count < kPagesReturnedAtOnce && idle_pages > kept; ++count) {
    // From the last region, so that the pages kept are the next to be taken.
    Region** last = nullptr;
    for (Region** link = &first_region; *link != nullptr; link = &(*link)->next) {
      if ((*link)->idle.any()) last = link;
    }
    return_idle_page(*last);
  }
  return idle_pages > kept;
}

}  // namespace rk
