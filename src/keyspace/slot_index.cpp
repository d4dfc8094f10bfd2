#include "keyspace/slot_index.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace rk {
namespace {

// Averages over a slot's chunks. Longer chunks would take less memory, and more time to search.
constexpr size_t kCluesToSplit = 64;
constexpr size_t kCluesToMerge = 24;

// The chunk from which this one was split.
size_t parent_of_chunk(size_t index) { return index - std::bit_floor(index); }

// Four sizes to each doubling, as the heap's own size classes have.
size_t capacity_for(size_t count) {
  const size_t step = std::max<size_t>(std::bit_floor(count) / 4, 1);
  return (count + step - 1) / step * step;
}

}  // namespace

inline SlotIndex::Chunk& SlotIndex::Slot::chunk_for(Clue clue) {
  const size_t index = clue & (std::bit_ceil(chunks.size()) - 1);
  return chunks[index < chunks.size() ? index : parent_of_chunk(index)];
}

size_t SlotIndex::count(HashSlot slot) {
  if (waiting_count_ > 0) catch_up();
  return slots_[slot].count;
}

void SlotIndex::visit_some(HashSlot number, size_t most, const Table<Entry>& table,
                           FunctionRef<void(const Entry&)> visit) {
  size_t left = std::min(most, count(number));
  if (left == 0) return;
  const auto visit_keys_of = [&](Clue clue) {
    table.visit_around(uint64_t{clue} << kBitsBelowClue, kBitsBelowClue, [&](const Entry& entry) {
      if (left == 0 || hash_slot_of(entry.key()) != number) return;
      --left;
      visit(entry);
    });
  };
  Slot& slot = slots_[number];
  const size_t chunk_count = slot.chunks.size();
  slot.first_listed %= chunk_count;
  while (slot.chunks[slot.first_listed].empty()) slot.first_listed = (slot.first_listed + 1) % chunk_count;
  for (size_t passed = 0; passed < chunk_count; ++passed) {
    const Chunk& chunk = slot.chunks[(slot.first_listed + passed) % chunk_count];
    for (auto clue = chunk.begin(); clue != chunk.end(); ++clue) {
      if (std::find(chunk.begin(), clue, *clue) == clue) visit_keys_of(*clue);
      if (left == 0) return;
    }
  }
  RK_CHECK(left == 0);
}

void SlotIndex::catch_up() {
  constexpr size_t kCluesPerLine = 64 / sizeof(Clue);
  const std::span changes(waiting_.data(), std::exchange(waiting_count_, 0));
  for (const Change& change : changes) prefetch_line(&slots_[change.slot]);
  for (const Change& change : changes) {
    Slot& slot = slots_[change.slot];
    if (slot.chunks.empty()) split_a_chunk(slot);
    prefetch_line(&slot.chunk_for(change.clue));
  }
  for (const Change& change : changes) {
    const Chunk& chunk = slots_[change.slot].chunk_for(change.clue);
    prefetch_line(chunk.data() + chunk.size());
    if (change.kind == Change::kAdd) continue;
    for (size_t index = 0; index < chunk.size(); index += kCluesPerLine) prefetch_line(&chunk[index]);
  }
  for (const Change& change : changes) {
    if (change.kind == Change::kAdd) {
      add_clue(slots_[change.slot], change.clue);
    } else {
      remove_clue(slots_[change.slot], change.clue);
    }
  }
}

inline void SlotIndex::add_clue(Slot& slot, Clue clue) {
  append(slot.chunk_for(clue), clue);
  if (++slot.count > slot.chunks.size() * kCluesToSplit) split_a_chunk(slot);
}

inline void SlotIndex::remove_clue(Slot& slot, Clue clue) {
  Chunk& chunk = slot.chunk_for(clue);
  const auto found = std::find(chunk.rbegin(), chunk.rend(), clue);  // New keys are the likeliest to go.
  RK_CHECK(found != chunk.rend());
  *found = chunk.back();
  chunk.pop_back();
  if (chunk.capacity() > 2 * (chunk.size() + 2)) fit(chunk, chunk.size());
  if (--slot.count < slot.chunks.size() * kCluesToMerge && slot.chunks.size() > 1) merge_last_chunk(slot);
}

inline void SlotIndex::append(Chunk& chunk, Clue clue) {
  if (chunk.size() == chunk.capacity()) fit(chunk, chunk.size() + 4);
  chunk.push_back(clue);
}

// Adds a chunk, which takes about half of the clues of its parent. A slot's first chunk has none.
void SlotIndex::split_a_chunk(Slot& slot) {
  const size_t index = slot.chunks.size();
  if (index == slot.chunks.capacity()) fit(slot.chunks, index + 1);
  Chunk& added = slot.chunks.emplace_back();
  if (index == 0) return;
  Chunk& parent = slot.chunks[parent_of_chunk(index)];
  const auto leaving = std::partition(parent.begin(), parent.end(),
                                      [&](Clue clue) { return &slot.chunk_for(clue) == &parent; });
  fit(added, parent.end() - leaving);
  added.assign(leaving, parent.end());
  parent.erase(leaving, parent.end());
  fit(parent, parent.size());
}

void SlotIndex::merge_last_chunk(Slot& slot) {
  const Chunk last = std::move(slot.chunks.back());
  chunk_bytes_ -= last.capacity() * sizeof(Clue);
  slot.chunks.pop_back();
  Chunk& parent = slot.chunks[parent_of_chunk(slot.chunks.size())];
  fit(parent, parent.size() + last.size());
  parent.insert(parent.end(), last.begin(), last.end());
  if (slot.chunks.capacity() > 2 * slot.chunks.size()) fit(slot.chunks, slot.chunks.size());
}

// Gives a vector room for `count` elements and little more. Left to itself, it would double and never shrink.
template <class T>
void SlotIndex::fit(std::vector<T>& elements, size_t count) {
  std::vector<T> fitted;
  fitted.reserve(capacity_for(count));
  fitted.assign(std::make_move_iterator(elements.begin()), std::make_move_iterator(elements.end()));
  chunk_bytes_ += (fitted.capacity() - elements.capacity()) * sizeof(T);
  elements = std::move(fitted);
}

bool SlotIndex::release_some() {
  constexpr int kBlocksPerStep = 4096;
  for (int blocks = 0; blocks < kBlocksPerStep && released_slots_ < slots_.size(); ++blocks) {
    std::vector<Chunk>& chunks = slots_[released_slots_].chunks;
    if (!chunks.empty()) {
      chunks.pop_back();
    } else {
      chunks.shrink_to_fit();
      ++released_slots_;
    }
  }
  return released_slots_ == slots_.size();
}

}  // namespace rk
