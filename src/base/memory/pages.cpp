// A page is in use, idle (free but resident) or absent. Pages come in stretches, each the size of a huge
// page. A stretch with an absent page has to stay in small pages. It becomes a huge page either ahead of fast
// growth, or once it has been whole for a while.

#include "base/memory/pages.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cstdlib>
#include <new>
#include <optional>
#include <utility>

#include <sys/mman.h>

#include "base/memory/huge_pages.hpp"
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

using PageSet = std::bitset<kRegionPages>;

struct Region {
  std::array<Page, kRegionPages> pages;  // First, as Page::holding expects.
  PageSet idle;
  PageSet absent = PageSet().set().reset(0);
  std::bitset<kRegionStretches> huge;
  std::array<uint8_t, kRegionStretches> ticks_whole{};
  Region* next = nullptr;
};

struct Stretch {
  char* memory() const { return reinterpret_cast<char*>(region) + index * huge_pages::kBytes; }
  PageSet pages() const { return (PageSet((1U << kStretchPages) - 1) << index * kStretchPages).reset(0); }
  bool is_whole() const { return (region->absent & pages()).none(); }
  bool is_absent() const { return (region->absent & pages()) == pages(); }

  Region* region;
  size_t index;
};

constinit Region* first_region = nullptr;
constinit size_t used_pages = 0;
constinit size_t idle_pages = 0;
constinit size_t taken_this_tick = 0;
constinit size_t taken_last_tick = 0;
constinit std::optional<Stretch> arriving;  // Its pages are neither idle nor absent.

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
  return new (start) Region;
}

// Maps a new region if none suits.
Region* first_region_where(auto suits) {
  Region** link = &first_region;
  while (*link != nullptr && !suits(**link)) link = &(*link)->next;
  if (*link == nullptr) *link = map_region();
  return *link;
}

std::optional<Stretch> absent_stretch_of(Region& region) {
  if (region.absent.none()) return std::nullopt;
  for (Stretch stretch{&region, 0}; stretch.index < kRegionStretches; ++stretch.index) {
    if (stretch.is_absent()) return stretch;
  }
  return std::nullopt;
}

size_t recent_demand() { return std::max(taken_this_tick, taken_last_tick); }

// Enough to grow on while the next stretch arrives, yet little beside what is in use.
size_t reserve_pages() { return std::clamp(used_pages / 64, kStretchPages / 2, 4 * kStretchPages); }

void receive_stretch() {
  if (!arriving || huge_pages::busy()) return;
  arriving->region->idle |= arriving->pages();
  idle_pages += arriving->pages().count();
  arriving.reset();
}

void order_stretch_if_growing() {
  const bool growing_fast = used_pages >= kFewestPagesForHuge && recent_demand() >= kStretchPages;
  if (!growing_fast || idle_pages >= reserve_pages() || arriving || huge_pages::busy()) return;
  arriving = absent_stretch_of(*first_region_where(absent_stretch_of));
  arriving->region->absent &= ~arriving->pages();
  arriving->region->huge.set(arriving->index);
  huge_pages::bring_in(arriving->memory());
}

void assemble_whole_stretches() {
  int allowed = used_pages < kFewestPagesForHuge || huge_pages::busy() ? 0 : kAssembliesPerTick;
  for (Region* region = first_region; region != nullptr && allowed > 0; region = region->next) {
    for (Stretch stretch{region, 0}; stretch.index < kRegionStretches && allowed > 0; ++stretch.index) {
      if (region->huge[stretch.index] || !stretch.is_whole()) continue;
      if (++region->ticks_whole[stretch.index] < kTicksBeforeAssembly) continue;
      region->huge.set(stretch.index);
      huge_pages::assemble(stretch.memory());
      --allowed;
    }
  }
}

void return_idle_page(Region*& link) {
  Region* region = link;
  size_t index = kRegionPages - 1;
  while (!region->idle[index]) --index;
  region->idle.reset(index);
  region->absent.set(index);
  --idle_pages;
  const Stretch stretch{region, index / kStretchPages};
  if (region->huge[stretch.index]) huge_pages::forbid(stretch.memory(), huge_pages::kBytes);
  region->huge.reset(stretch.index);
  region->ticks_whole[stretch.index] = 0;
  madvise(region->pages[index].memory(), kPageBytes, MADV_DONTNEED);
  if (region != first_region && region->absent.count() == kRegionPages - 1) {
    link = region->next;
    munmap(region, kRegionBytes);
  }
}

}  // namespace

Page* take_page() {
  receive_stretch();
  PageSet Region::*const source = idle_pages > 0 ? &Region::idle : &Region::absent;
  Region* region = first_region_where([source](const Region& each) { return (each.*source).any(); });
  const size_t index = (region->*source)._Find_first();
  (region->*source).reset(index);
  if (idle_pages > 0) --idle_pages;
  ++used_pages;
  ++taken_this_tick;
  order_stretch_if_growing();
  return &region->pages[index];
}

void give_back_page(Page* page) {
  auto* region = reinterpret_cast<Region*>(reinterpret_cast<uintptr_t>(page) / kRegionBytes * kRegionBytes);
  region->idle.set(page - region->pages.data());
  ++idle_pages;
  --used_pages;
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
  for (size_t count = 0; count < kPagesReturnedAtOnce && idle_pages > kept; ++count) {
    // From the end, so that the pages kept are the next to be taken.
    Region** last = nullptr;
    for (Region** link = &first_region; *link != nullptr; link = &(*link)->next) {
      if ((*link)->idle.any()) last = link;
    }
    return_idle_page(*last);
  }
  return idle_pages > kept;
}

}  // namespace rk
