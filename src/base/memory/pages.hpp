// Where slabs get their pages: aligned regions mapped from the kernel, whose first page describes the others.
// Descriptions sit together there, and not at the start of each page, where they would share a cache set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rk {

inline constexpr size_t kPageBytes = size_t{128} * 1024;
inline constexpr size_t kRegionBytes = size_t{32} << 20;

struct Page {
  static Page* holding(const void* block) {
    const auto address = reinterpret_cast<uintptr_t>(block);
    return reinterpret_cast<Page*>(address / kRegionBytes * kRegionBytes) +
           address % kRegionBytes / kPageBytes;
  }

  char* memory() const {
    const auto address = reinterpret_cast<uintptr_t>(this);
    return reinterpret_cast<char*>(address / kRegionBytes * kRegionBytes +
                                   address % kRegionBytes / sizeof(Page) * kPageBytes);
  }

  Page* next;
  Page* previous;
  uint32_t first_free;  // Offset of a chain of released slots, or kPageBytes.
  uint32_t untouched;   // Offset of the slots that were never handed out.
  uint16_t slot_bytes;
  uint16_t capacity;
  uint16_t live;
  uint8_t class_index;
  bool closed : 1;
  bool trimmed : 1;  // Its memory from `untouched` on is not resident.
};
static_assert(sizeof(Page) == 32);

Page* take_page();
void give_back_page(Page* page);
// Gives the memory of its untouched slots back to the kernel.
void trim_page(Page* page);
void check_page_invariants();

}  // namespace rk
