// The large form of an array: runs, each in a leaf of its own, in the order of their indexes. No leaf is
// empty, so gaps cost nothing, however wide.
//
// Each leaf has a fence, at or below its first index. An index belongs to the leaf with the highest fence
// that is not above it. A snapshot takes a loan of each leaf, and a lent leaf is copied rather than changed.
#pragma once

#include "redkite/base/memory/scratch.hpp"
#include "redkite/storage/box.hpp"
#include "types/array/run.hpp"
#include "types/common/sorted_chunks.hpp"

namespace rk::arrays {

// Its bytes follow it.
struct Leaf : Shareable {
  explicit Leaf(uint32_t capacity) : capacity(capacity) {}
  static void destroy(const Leaf* leaf);

  Run run() const { return Run({reinterpret_cast<const char*>(this + 1), size}); }
  char* storage() { return reinterpret_cast<char*>(this + 1); }
  size_t memory_bytes() const { return sizeof(Leaf) + capacity; }

  uint32_t capacity;
  uint32_t size = 0;
};

using RunVisitor = FunctionRef<bool(const Run&, Positions)>;

class Leaves final : public Box {
 public:
  explicit Leaves(const Run& first = Run());
  ~Leaves() override;

  size_t size() const override { return count_; }
  size_t memory_bytes() const override { return sizeof *this + slots_.size() * sizeof(Slot) + held_bytes_; }
  std::unique_ptr<Box> clone() const override;
  void compact(Relocator& relocator) override;
  bool release_some() override;
  memory::TransientVector<Loan<Leaf>> lend() const;
  void check_invariants() const;

  size_t leaf_count() const { return slots_.size(); }
  // These two give an empty run if there is none.
  Run last_run() const { return slots_.empty() ? Run() : slots_.back().leaf->run(); }
  Run run_for(uint64_t index) const;

  // As in Array.
  void walk_runs(Range range, RunVisitor visit) const;
  // The indexes ascend, and no element lies between them unless they follow each other. Gives how many are
  // new.
  size_t put(std::span<const Item> items);
  void erase(Range range);

  uint64_t next_insert = 0;

 private:
  struct Slot {
    uint64_t fence;
    Leaf* leaf;
  };
  using Slots = SortedChunks<Slot, &Slot::fence>;
  using Place = Slots::Iterator;

  // The first slot whose fence is above the index. The one before it, if any, is the index's own.
  Place slot_after(uint64_t index) const;
  // Gives how many of the items it has stored, which may be none if it made room instead.
  size_t put_some(std::span<const Item> items);
  // Of a leaf that is too full for a change at these positions.
  void make_room(Place place, Positions changed);
  void join_if_small(Place place);
  void join(Place lower, Place upper);

  void apply(Place place, const Splice& splice);
  void add_leaf(uint64_t fence, const Run& run);
  void remove_leaf(Place place);
  Leaf* make_leaf(size_t capacity);
  Leaf* copy_of(const Run& run);
  void retire(Leaf* leaf);

  Slots slots_;
  size_t count_ = 0;
  size_t held_bytes_ = 0;
};

}  // namespace rk::arrays
