#include "redkite/base/memory/slab.hpp"

#include <algorithm>
#include <bit>
#include <bitset>

#include <sanitizer/asan_interface.h>

#include "base/memory/pages.hpp"
#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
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
  return kPageBytes / (kPageBytes / (size + 64)) / 16 * 16;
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
  return spare_blocks::rounded_to_class((size + step - 1) & ~(step - 1));
}

void* Slab::allocate(size_t size) {
  if (size > kLargestSlot) return spare_blocks::allocate(good_size(size));
  const size_t index = kClasses.index_for(size);
  SizeClass& size_class = classes_[index];
  Page* page = size_class.with_room != nullptr ? size_class.with_room : add_page(index);
  // Holes come first, since untouched slots may not be resident yet.
  if (page->first_free == kEndOfChain) page = size_class.with_room = page->next;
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
  --size_class.spare_slots;
  live_bytes_ += page->slot_bytes;
  ASAN_UNPOISON_MEMORY_REGION(slot, page->slot_bytes);
  return slot;
}

void Slab::release(void* block, size_t size) {
  if (size > kLargestSlot) return spare_blocks::release(block, good_size(size));
  Page* page = Page::holding(block);
  RK_DCHECK(page->live > 0 && size <= page->slot_bytes);
  SizeClass& size_class = classes_[page->class_index];
  store(block, page->first_free);
  ASAN_POISON_MEMORY_REGION(block, page->slot_bytes);
  page->first_free = reinterpret_cast<uintptr_t>(block) % kPageBytes;
  ++size_class.spare_slots;
  live_bytes_ -= page->slot_bytes;
  if (page->live == page->capacity) join_ring(size_class.with_room, page);
  if (--page->live == 0) drop_page(page);
}

bool Slab::should_move(const void* block, size_t size) {
  return size <= kLargestSlot && Page::holding(block)->closed;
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
           .slot_bytes = static_cast<uint16_t>(slot_bytes / size_step_ * size_step_),
           .capacity = static_cast<uint16_t>(kPageBytes / slot_bytes),
           .class_index = static_cast<uint8_t>(class_index)};
  join_ring(classes_[class_index].with_room, page);
  classes_[class_index].spare_slots += page->capacity;
  held_bytes_ += kPageBytes;
  return page;
}

void Slab::drop_page(Page* page) {
  if (page->closed) reopen(page);
  leave_ring(classes_[page->class_index].with_room, page);
  classes_[page->class_index].spare_slots -= page->capacity;
  held_bytes_ -= kPageBytes;
  ASAN_UNPOISON_MEMORY_REGION(page->memory(), page->untouched);
  give_back_page(page);
}

size_t Slab::reclaimable_bytes() const {
  size_t bytes = 0;
  for (size_t index = 0; index < kMaxClasses; ++index) {
    const size_t spare_bytes =
        std::max<ptrdiff_t>(classes_[index].spare_slots, 0) * kClasses.slot_bytes[index];
    bytes += spare_bytes / kPageBytes * kPageBytes;
  }
  return bytes;
}

// From the class with the most spare bytes, if its other pages have room for a whole page's blocks.
Page* Slab::close_sparsest_page() {
  const auto spare_bytes = [this](const SizeClass& size_class) {
    return size_class.spare_slots * kClasses.slot_bytes[&size_class - classes_.data()];
  };
  SizeClass& emptiest = *std::ranges::max_element(classes_, {}, spare_bytes);
  if (spare_bytes(emptiest) < static_cast<ptrdiff_t>(kPageBytes)) return nullptr;
  Page* sparsest = emptiest.with_room;
  for (int compared = 0; compared < kPagesCompared; ++compared) {
    // Turning the ring makes the next search see other pages.
    emptiest.with_room = emptiest.with_room->next;
    if (emptiest.with_room->live < sparsest->live) sparsest = emptiest.with_room;
  }
  close(sparsest);
  return sparsest;
}

void Slab::close(Page* page) {
  SizeClass& size_class = classes_[page->class_index];
  leave_ring(size_class.with_room, page);
  join_ring(closed_, page);
  page->closed = true;
  size_class.spare_slots -= page->capacity;  // Its free slots are lost, and its blocks need room.
}

void Slab::reopen(Page* page) {
  RK_CHECK(page != nullptr && page->closed);
  SizeClass& size_class = classes_[page->class_index];
  leave_ring(closed_, page);
  join_ring(size_class.with_room, page);
  page->closed = false;
  size_class.spare_slots += page->capacity;
}

bool Slab::evacuate_page(FunctionRef<void(void*)> relocate) {
  Page* page = close_sparsest_page();
  return page != nullptr && evacuate(page, relocate);
}

void Slab::tighten_a_class(size_t tolerated_bytes, FunctionRef<void(void*)> relocate) {
  for (size_t tried = 0; tried < kMaxClasses; ++tried) {
    last_tightened_ = (last_tightened_ + 1) % kMaxClasses;
    const ptrdiff_t spare_bytes =
        classes_[last_tightened_].spare_slots * kClasses.slot_bytes[last_tightened_];
    if (spare_bytes <= static_cast<ptrdiff_t>(tolerated_bytes)) continue;
    Page*& open = classes_[last_tightened_].with_room;
    const bool has_holes =
        open->next != open || open->untouched > open->live * open->slot_bytes + tolerated_bytes;
    if (!has_holes && open->trimmed) continue;
    if (Page* page = open; has_holes) {
      close(page);
      evacuate(page, relocate);
    }
    if (open != nullptr && open->next == open) trim_page(open);
    return;
  }
}

bool Slab::evacuate(Page* page, FunctionRef<void(void*)> relocate) {
  std::bitset<kPageBytes / kSmallestSlot> is_free;
  for (uint32_t offset = page->first_free; offset != kEndOfChain;
       offset = next_free(page->memory() + offset)) {
    is_free.set(offset / page->slot_bytes);
  }
  // Releasing the last block gives the page back, and so ends its being closed.
  for (size_t slot = 0; page->closed && slot * page->slot_bytes < page->untouched; ++slot) {
    if (!is_free[slot]) relocate(page->memory() + slot * page->slot_bytes);
  }
  if (!page->closed) return true;
  reopen(page);
  return false;
}

// Full pages are in no ring, so they are known only by what the others leave of the totals.
void Slab::check_invariants() const {
  std::array<ptrdiff_t, kMaxClasses> spare_slots{};
  size_t pages = 0;
  size_t live_bytes = 0;
  const auto check_ring = [&](const Page* ring) {
    for (const Page* page = ring; page != nullptr; page = page->next == ring ? nullptr : page->next) {
      RK_CHECK(page->next->previous == page && page->closed == (ring == closed_));
      RK_CHECK(page->closed || ring == classes_[page->class_index].with_room);
      RK_CHECK(page->live > 0 && page->live < page->capacity);
      size_t chained = 0;
      for (uint32_t at = page->first_free; at != kEndOfChain; at = next_free(page->memory() + at), ++chained)
        RK_CHECK(at < page->untouched && at % page->slot_bytes == 0 && chained < page->capacity);
      RK_CHECK((page->live + chained) * page->slot_bytes == page->untouched);
      spare_slots[page->class_index] += (page->closed ? 0 : page->capacity) - page->live;
      live_bytes += size_t{page->live} * page->slot_bytes;
      ++pages;
    }
  };
  check_ring(closed_);
  for (size_t index = 0; index < kMaxClasses; ++index) {
    check_ring(classes_[index].with_room);
    RK_CHECK(spare_slots[index] == classes_[index].spare_slots);
  }
  RK_CHECK(pages * kPageBytes <= held_bytes_ && live_bytes <= live_bytes_);
  RK_CHECK(live_bytes_ - live_bytes <= held_bytes_ - pages * kPageBytes);
}

}  // namespace rk
