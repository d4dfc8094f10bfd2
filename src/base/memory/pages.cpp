// A page is in use, idle (free but resident) or absent. Pages come in stretches, each the size of a huge
// page. A stretch with an absent page has to stay in small pages. It becomes a huge page either ahead of fast
// growth, or once it has been whole for a while.
//
//   absent ---- take_page ----> in use ---- give_back_page ----> idle ---- return_some_pages ----> absent
//      |                          ^                               | ^
//      |                          +---------- take_page ----------+ |
//      +---- a whole stretch is ordered ----> arriving -------------+
//
// For each thing that is ever sought there is a list of the regions that have it, so no call searches.

#include "base/memory/pages.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <optional>
#include <utility>

#include <sys/mman.h>
#include <unistd.h>

#include "base/memory/huge_pages.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

constexpr size_t kRegionPages = kRegionBytes / kPageBytes;
constexpr size_t kStretchPages = huge_pages::kBytes / kPageBytes;
constexpr size_t kRegionStretches = kRegionPages / kStretchPages;
// A huge page makes the unused end of each size class's last page resident. Below this size that waste shows,
// and small pages cause few TLB misses.
constexpr size_t kFewestPagesForHuge = (size_t{32} << 20) / kPageBytes;
constexpr size_t kPagesOfLargeDataSet = (size_t{64} << 20) / kPageBytes;
constexpr size_t kPagesReturnedAtOnce = 8;
constexpr uint8_t kTicksBeforeAssembly = 4;
constexpr int kAssembliesPerTick = 4;

// A bit for each page of a stretch.
using PageBits = uint16_t;
static_assert(kStretchPages == 16);

struct Stretch {
  PageBits idle = 0;
  PageBits absent = 0;
  bool huge = false;
  uint8_t ticks_whole = 0;
};

// What a region may have a stretch of.
enum Offer : uint8_t { kIdlePage, kAbsentPage, kAbsentStretch, kStretchToAssemble, kOfferCount };

struct Region;

struct RegionLink {
  Region* previous = nullptr;
  Region* next = nullptr;
  bool listed = false;
};

struct Region {
  Region() {
    for (size_t index = 0; index < kRegionStretches; ++index) stretches[index].absent = pages_of(index);
  }

  // The region's first page holds this description, and is never handed out.
  static PageBits pages_of(size_t stretch) { return stretch == 0 ? 0xfffe : 0xffff; }
  char* memory_of(size_t stretch) { return reinterpret_cast<char*>(this) + stretch * huge_pages::kBytes; }

  bool offers(Offer offer, size_t index) const {
    const Stretch& stretch = stretches[index];
    if (offer == kIdlePage) return stretch.idle != 0;
    if (offer == kAbsentPage) return stretch.absent != 0;
    if (offer == kAbsentStretch) return stretch.absent == pages_of(index);
    return stretch.absent == 0 && !stretch.huge;
  }
  // The first stretch that offers it, or kRegionStretches.
  size_t find(Offer offer) const {
    size_t index = 0;
    while (index < kRegionStretches && !offers(offer, index)) ++index;
    return index;
  }
  bool is_absent() const {
    size_t index = 0;
    while (index < kRegionStretches && offers(kAbsentStretch, index)) ++index;
    return index == kRegionStretches;
  }

  std::array<Page, kRegionPages> pages;  // First, as Page::holding expects.
  std::array<Stretch, kRegionStretches> stretches;
  std::array<RegionLink, kOfferCount> links;
};

struct RegionList {
  Region* first = nullptr;
  Region* last = nullptr;
};

struct Arrival {
  Region* region;
  size_t stretch;
};

constinit std::array<RegionList, kOfferCount> regions_with{};
constinit size_t region_count = 0;
constinit size_t used_pages = 0;
constinit size_t idle_pages = 0;
constinit size_t taken_this_tick = 0;
constinit size_t taken_last_tick = 0;
constinit std::optional<Arrival> arriving;

Region* region_of(const Page* page) {
  return reinterpret_cast<Region*>(reinterpret_cast<uintptr_t>(page) / kRegionBytes * kRegionBytes);
}

void add_to_list(Offer offer, Region* region) {
  RegionList& list = regions_with[offer];
  region->links[offer] = {.previous = list.last, .listed = true};
  Region*& from_before = list.last == nullptr ? list.first : list.last->links[offer].next;
  from_before = list.last = region;
}

void remove_from_list(Offer offer, Region* region) {
  RegionList& list = regions_with[offer];
  const RegionLink link = std::exchange(region->links[offer], {});
  Region*& from_before = link.previous == nullptr ? list.first : link.previous->links[offer].next;
  Region*& from_after = link.next == nullptr ? list.last : link.next->links[offer].previous;
  from_before = link.next;
  from_after = link.previous;
}

void update_list(Offer offer, Region* region) {
  const bool belongs = region->find(offer) < kRegionStretches;
  if (belongs && !region->links[offer].listed) add_to_list(offer, region);
  if (!belongs && region->links[offer].listed) remove_from_list(offer, region);
}

void update_lists(Region* region) {
  for (const Offer offer : {kIdlePage, kAbsentPage, kAbsentStretch, kStretchToAssemble})
    update_list(offer, region);
}

Region* map_region() {
  void* mapped = mmap(nullptr, 2 * kRegionBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    log::warning("Out of memory: the kernel refused to map more");
    std::abort();
  }
  const size_t lead = kRegionBytes - reinterpret_cast<uintptr_t>(mapped) % kRegionBytes;
  char* start = static_cast<char*>(mapped) + lead;
  munmap(mapped, lead);
  if (lead < kRegionBytes) munmap(start + kRegionBytes, kRegionBytes - lead);
  huge_pages::forbid(start, kRegionBytes);
  auto* region = new (start) Region;
  update_lists(region);
  ++region_count;
  return region;
}

void unmap_region(Region* region) {
  remove_from_list(kAbsentPage, region);
  remove_from_list(kAbsentStretch, region);
  --region_count;
  munmap(region, kRegionBytes);
}

// Maps a new region if there is none.
Region* first_region_with(Offer offer) {
  return regions_with[offer].first != nullptr ? regions_with[offer].first : map_region();
}

// With values of many sizes, those unused ends add up to much even in a larger heap.
bool are_huge_pages_worthwhile() {
  const size_t unused_bytes = memory::entries.slack_bytes() + memory::chunks.slack_bytes();
  return used_pages >= kFewestPagesForHuge && unused_bytes <= used_pages * kPageBytes / 16;
}

size_t recent_demand() { return std::max(taken_this_tick, taken_last_tick); }

// Enough to grow on while the next stretch arrives, yet little beside what is in use.
size_t reserve_pages() { return std::clamp(used_pages / 64, kStretchPages / 2, 4 * kStretchPages); }

void receive_stretch() {
  if (!arriving || huge_pages::busy()) return;
  const PageBits pages = Region::pages_of(arriving->stretch);
  arriving->region->stretches[arriving->stretch].idle = pages;
  idle_pages += std::popcount(pages);
  update_list(kIdlePage, arriving->region);
  arriving.reset();
}

void order_stretch_if_growing() {
  const bool growing_fast = are_huge_pages_worthwhile() && recent_demand() >= kStretchPages;
  if (!growing_fast || idle_pages >= reserve_pages() || arriving || huge_pages::busy()) return;
  Region* region = first_region_with(kAbsentStretch);
  const size_t index = region->find(kAbsentStretch);
  region->stretches[index] = {.huge = true};
  update_lists(region);
  arriving = {region, index};
  huge_pages::bring_in(region->memory_of(index));
}

void assemble_whole_stretches() {
  constexpr int kRegionsPerTick = 8;
  if (!are_huge_pages_worthwhile() || huge_pages::busy()) return;
  int allowed = kAssembliesPerTick;
  Region* next = regions_with[kStretchToAssemble].first;
  for (int seen = 0; next != nullptr && seen < kRegionsPerTick && allowed > 0; ++seen) {
    Region* region = std::exchange(next, next->links[kStretchToAssemble].next);
    for (size_t index = 0; index < kRegionStretches && allowed > 0; ++index) {
      Stretch& stretch = region->stretches[index];
      if (!region->offers(kStretchToAssemble, index) || ++stretch.ticks_whole < kTicksBeforeAssembly)
        continue;
      stretch.huge = true;
      huge_pages::assemble(region->memory_of(index));
      --allowed;
    }
    update_list(kStretchToAssemble, region);
  }
}

// The last one, so that the pages kept are the next to be taken.
void return_idle_page() {
  Region* region = regions_with[kIdlePage].last;
  size_t index = kRegionStretches - 1;
  while (!region->offers(kIdlePage, index)) --index;
  Stretch& stretch = region->stretches[index];
  const PageBits page = std::bit_floor(stretch.idle);
  if (stretch.huge) huge_pages::forbid(region->memory_of(index), huge_pages::kBytes);
  stretch = {.idle = static_cast<PageBits>(stretch.idle & ~page),
             .absent = static_cast<PageBits>(stretch.absent | page)};
  --idle_pages;
  madvise(region->memory_of(index) + std::countr_zero(page) * kPageBytes, kPageBytes, MADV_DONTNEED);
  update_lists(region);
  if (region_count > 1 && region->is_absent()) unmap_region(region);
}

Page* take_first(Offer offer) {
  Region* region = first_region_with(offer);
  const size_t index = region->find(offer);
  PageBits& pages = offer == kIdlePage ? region->stretches[index].idle : region->stretches[index].absent;
  const size_t place = std::countr_zero(pages);
  pages &= pages - 1;
  if (offer == kIdlePage) {
    --idle_pages;
    update_list(kIdlePage, region);
  } else {
    update_lists(region);
  }
  return &region->pages[index * kStretchPages + place];
}

}  // namespace

Page* take_page() {
  receive_stretch();
  Page* page = take_first(idle_pages > 0 ? kIdlePage : kAbsentPage);
  ++used_pages;
  ++taken_this_tick;
  order_stretch_if_growing();
  return page;
}

void trim_page(Page* page) {
  Region* region = region_of(page);
  const size_t index = (page - region->pages.data()) / kStretchPages;
  Stretch& stretch = region->stretches[index];
  if (stretch.huge) huge_pages::forbid(region->memory_of(index), huge_pages::kBytes);
  stretch = {.idle = stretch.idle, .absent = stretch.absent};
  update_lists(region);
  const auto step = static_cast<size_t>(getpagesize());
  const size_t kept = (page->untouched + step - 1) / step * step;
  madvise(page->memory() + kept, kPageBytes - kept, MADV_DONTNEED);
  page->trimmed = true;
}

void give_back_page(Page* page) {
  Region* region = region_of(page);
  const size_t index = page - region->pages.data();
  Stretch& stretch = region->stretches[index / kStretchPages];
  const PageBits bit = 1U << index % kStretchPages;
  RK_CHECK(((stretch.idle | stretch.absent) & bit) == 0);
  stretch.idle |= bit;
  if (!region->links[kIdlePage].listed) add_to_list(kIdlePage, region);
  ++idle_pages;
  --used_pages;
}

// A region with a page to spare is in a list, and any other is wholly in use. So the counts must add up.
void check_page_invariants() {
  std::array<size_t, kOfferCount> pages{};
  for (const Offer offer : {kIdlePage, kAbsentPage, kAbsentStretch, kStretchToAssemble}) {
    const Region* previous = nullptr;
    for (const Region* region = regions_with[offer].first; region != nullptr;
         region = region->links[offer].next) {
      RK_CHECK(region->links[offer].previous == previous);
      previous = region;
      RK_CHECK(region->find(offer) < kRegionStretches);
      for (const Offer other : {kIdlePage, kAbsentPage, kAbsentStretch, kStretchToAssemble})
        RK_CHECK(region->links[other].listed == (region->find(other) < kRegionStretches));
      for (const Stretch& stretch : region->stretches) {
        RK_CHECK((stretch.idle & stretch.absent) == 0 && (!stretch.huge || stretch.absent == 0));
        pages[offer] += std::popcount(offer == kIdlePage ? stretch.idle : stretch.absent);
      }
    }
    RK_CHECK(regions_with[offer].last == previous);
  }
  const size_t on_the_way = arriving ? std::popcount(Region::pages_of(arriving->stretch)) : 0;
  RK_CHECK(pages[kIdlePage] == idle_pages);
  RK_CHECK(used_pages + idle_pages + pages[kAbsentPage] + on_the_way == region_count * (kRegionPages - 1));
}

void memory::tend_pages() {
  taken_last_tick = std::exchange(taken_this_tick, 0);
  receive_stretch();
  assemble_whole_stretches();
}

size_t memory::pages_worth_keeping() {
  const size_t for_growth = std::min(2 * recent_demand(), reserve_pages() + kStretchPages);
  // Returning a page splits its huge page, which a large data set misses more than a little memory.
  return std::max(for_growth, used_pages >= kPagesOfLargeDataSet ? used_pages / 48 : 0);
}

bool memory::return_some_pages(size_t kept) {
  for (size_t count = 0; count < kPagesReturnedAtOnce && idle_pages > kept; ++count) return_idle_page();
  return idle_pages > kept;
}

}  // namespace rk
