#include "redkite/base/memory/slab.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include <sanitizer/asan_interface.h>

#include "base/memory/pages.hpp"
#include "redkite/base/bytes.hpp"
#include "redkite/base/memory/spare_blocks.hpp"

namespace rk {
namespace {

constexpr size_t kSmallestSlot = 8;
constexpr uint32_t kEndOfChain = kPageBytes;
constexpr int kPagesCompared = 16;

constexpr size_t slot_after(size_t size) {
  if (size < 32) return size + 1;
  if (size < 64) return size + 2;
  if (size < 128) return size + 4;
  if (size < 512) return size + 8;
  if (size < 1024) return size + 32;
  // The largest slot that fits as many times in a page, so that no page has a useless tail.
  return kPageBytes / (kPageBytes / (size + 64)) / 64 * 64;
}

struct SizeClasses {
  constexpr SizeClasses() {
    size_t next_size = 0;
    for (size_t size = kSmallestSlot, index = 0;; size = slot_after(size), ++index) {
      slot_bytes.at(index) = size;
      while (next_size <= size) by_size.at(next_size++) = index;
      if (size == Slab::kLargestSlot) break;
    }
  }

  constexpr size_t index_for(size_t size) const { return by_size[size]; }

  std::array<uint16_t, Slab::kMaxClasses> slot_bytes{};
  std::array<uint8_t, Slab::kLargestSlot + 1> by_size{};
};

constexpr SizeClasses kClasses;

void join_ring(Page*& ring, Page* page) {
  if (ring == nullptr) {
    ring = page->next = page->previous = page;
    return;
  }
  page->next = ring;
  page->previous = ring->previous;
  page->previous->next = page;
  ring->previous = page;
}

void leave_ring(Page*& ring, Page* page) {
  page->previous->next = page->next;
  page->next->previous = page->previous;
  if (ring == page) ring = page->next == page ? nullptr : page->next;
}

[[gnu::no_sanitize_address]] uint32_t next_free(const char* slot) {
  uint32_t offset = 0;
  __builtin_memcpy(&offset, slot, sizeof offset);
  return offset;
}

}  // namespace

size_t Slab::good_size(size_t size) {
  if (size <= kLargestSlot) return kClasses.slot_bytes[kClasses.index_for(size)];
  // Steps of a sixteenth leave room to append without copying every time.
  const size_t step = std::bit_floor(size) / 16;
  return (size + step - 1) & ~(step - 1);
}

void* Slab::allocate(size_t size) {
  if (size > kLargestSlot) return spare_blocks::allocate(good_size(size));
  const size_t index = kClasses.index_for(size);
  SizeClass& size_class = classes_[index];
  Page* page = size_class.with_room != nullptr ? size_class.with_room : add_page(index);
  char* slot = page->memory();
  if (page->first_free != kEndOfChain) {
    slot += page->first_free;
    page->first_free = next_free(slot);
    prefetch_line(page->memory() + page->first_free);
  } else {
    slot += page->untouched;
    page->untouched += page->slot_bytes;
  }
  if (++page->live == page->capacity) leave_ring(size_class.with_room, page);
  --size_class.free_slots;
  live_bytes_ += page->slot_bytes;
  ASAN_UNPOISON_MEMORY_REGION(slot, page->slot_bytes);
  return slot;
}

void Slab::release(void* block, size_t size) {
  if (size > kLargestSlot) return spare_blocks::release(block, good_size(size));
  Page* page = Page::holding(block);
  SizeClass& size_class = classes_[page->class_index];
  store(block, page->first_free);
  ASAN_POISON_MEMORY_REGION(block, page->slot_bytes);
  page->first_free = reinterpret_cast<uintptr_t>(block) % kPageBytes;
  ++size_class.free_slots;
  live_bytes_ -= page->slot_bytes;
  const bool was_full = page->live-- == page->capacity;
  if (page == evacuating_) return;
  if (was_full) join_ring(size_class.with_room, page);
  if (page->live == 0) {
    leave_ring(size_class.with_room, page);
    drop_page(page);
  }
}

size_t Slab::size_taken(const void* block, size_t size) {
  return size <= kLargestSlot ? Page::holding(block)->slot_bytes : good_size(size);
}

void* Slab::resize(void* block, size_t old_size, size_t new_size, size_t spare_bytes) {
  if (good_size(old_size) == good_size(new_size)) return block;
  if (new_size > old_size && new_size <= size_taken(block, old_size)) return block;
  if (std::min(old_size, new_size) > kLargestSlot)
    return spare_blocks::resize(block, good_size(old_size), good_size(new_size));
  const size_t wanted = std::max(new_size, std::min(new_size + spare_bytes, kLargestSlot));
  void* moved = std::memcpy(allocate(wanted), block, std::min(old_size, new_size));
  release(block, old_size);
  return moved;
}

Page* Slab::add_page(size_t class_index) {
  const uint16_t slot_bytes = kClasses.slot_bytes[class_index];
  Page* page = take_page();
  *page = {.first_free = kEndOfChain,
           .slot_bytes = slot_bytes,
           .capacity = static_cast<uint16_t>(kPageBytes / slot_bytes),
           .class_index = static_cast<uint16_t>(class_index)};
  join_ring(classes_[class_index].with_room, page);
  classes_[class_index].free_slots += page->capacity;
  held_bytes_ += kPageBytes;
  return page;
}

void Slab::drop_page(Page* page) {
  classes_[page->class_index].free_slots -= page->capacity;
  held_bytes_ -= kPageBytes;
  ASAN_UNPOISON_MEMORY_REGION(page->memory(), page->untouched);
  give_back_page(page);
}

// From the class with the most free bytes, if its other pages have room for a whole page's blocks.
Page* Slab::sparsest_page() {
  const auto free_bytes = [this](const SizeClass& size_class) {
    return size_class.free_slots * kClasses.slot_bytes[&size_class - classes_.data()];
  };
  SizeClass& emptiest = *std::ranges::max_element(classes_, {}, free_bytes);
  if (free_bytes(emptiest) < kPageBytes) return nullptr;
  Page* sparsest = emptiest.with_room;
  for (int compared = 0; compared < kPagesCompared; ++compared) {
    // Turning the ring makes the next search see other pages.
    emptiest.with_room = emptiest.with_room->next;
    if (emptiest.with_room->live < sparsest->live) sparsest = emptiest.with_room;
  }
  return sparsest;
}

bool Slab::evacuate_page(FunctionRef<void(void*)> relocate) {
  Page* page = sparsest_page();
  if (page == nullptr) return false;
  Page*& ring = classes_[page->class_index].with_room;
  std::bitset<kPageBytes / kSmallestSlot> is_free;
  for (uint32_t offset = page->first_free; offset != kEndOfChain;
       offset = next_free(page->memory() + offset)) {
    is_free.set(offset / page->slot_bytes);
  }
  leave_ring(ring, page);
  evacuating_ = page;
  for (size_t slot = 0; slot * page->slot_bytes < page->untouched; ++slot) {
    if (!is_free[slot]) relocate(page->memory() + slot * page->slot_bytes);
  }
  evacuating_ = nullptr;
  const bool emptied = page->live == 0;
  emptied ? drop_page(page) : join_ring(ring, page);
  return emptied;
}

}  // namespace rk
