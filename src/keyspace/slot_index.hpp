// Which keys each hash slot has. The keys themselves stay in the database's one table, and no lookup comes
// here. For each key, its slot keeps a clue: the top 32 bits of its hash, which lead to its bucket.
//
//   slot 0      count, chunks --> [ clue clue clue ... ]   A slot has as many chunks as keep them short, by
//   slot 1      ...               [ clue clue ...      ]   linear hashing on the clues' low bits. So one huge
//   ...                                                    hash tag costs no more for each key.
//
// docs/architecture/slots.md compares this with a table for each slot.
#pragma once

#include <array>
#include <vector>

#include "redkite/base/hash_slot.hpp"
#include "redkite/storage/garbage.hpp"
#include "redkite/storage/table.hpp"

namespace rk {

class SlotIndex final : public Garbage {
 public:
  void add(std::string_view key, uint64_t hash) { note({clue_of(hash), hash_slot_of(key), Change::kAdd}); }
  void remove(std::string_view key, uint64_t hash) {
    note({clue_of(hash), hash_slot_of(key), Change::kRemove});
  }

  size_t count(HashSlot slot);
  // Visits `most` of the slot's keys, or all if it has fewer. `table` holds the keys that were added.
  void visit_some(HashSlot slot, size_t most, const Table<Entry>& table,
                  FunctionRef<void(const Entry&)> visit);
  size_t memory_bytes() const { return sizeof(*this) + chunk_bytes_; }

  bool release_some() override;

 private:
  using Clue = uint32_t;
  using Chunk = std::vector<Clue>;  // In no order. Two keys may have the same clue.

  struct Slot {
    Chunk& chunk_for(Clue clue);

    std::vector<Chunk> chunks;
    uint32_t count = 0;
    // Where the last listing found its first key. A migration takes keys away as it lists them, and each
    // listing would otherwise pass over all the chunks that it has emptied.
    uint32_t first_listed = 0;
  };

  struct Change {
    enum Kind : uint8_t { kAdd, kRemove };

    Clue clue;
    HashSlot slot;
    Kind kind;
  };

  static constexpr int kBitsBelowClue = 32;
  static Clue clue_of(uint64_t hash) { return hash >> kBitsBelowClue; }

  // A change misses the cache three times. So changes wait, and are made together to overlap their misses.
  void note(Change change) {
    waiting_[waiting_count_++] = change;
    if (waiting_count_ == waiting_.size()) catch_up();
  }
  void catch_up();
  void add_clue(Slot& slot, Clue clue);
  void remove_clue(Slot& slot, Clue clue);
  void append(Chunk& chunk, Clue clue);
  void split_a_chunk(Slot& slot);
  void merge_last_chunk(Slot& slot);
  template <class T>
  void fit(std::vector<T>& elements, size_t count);

  std::array<Slot, kHashSlotCount> slots_;
  std::array<Change, 32> waiting_;
  size_t waiting_count_ = 0;
  size_t chunk_bytes_ = 0;
  size_t released_slots_ = 0;
};

}  // namespace rk
