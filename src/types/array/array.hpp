// Strings at 64-bit indexes, with any gaps between them, and the index that the next insert will take. A
// small array is one run (run.hpp) inside its entry, and a large one is Leaves.
//
// Indexes are at most kLastIndex. A value passed in must not be a view of this array. A cell dies at the next
// change.
#pragma once

#include "redkite/resp/argv.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/array/run.hpp"

namespace rk::arrays {

class Leaves;

class Array : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(16);
  static constexpr bool kVanishesWhenEmpty = true;
  using ExtensionHandle::ExtensionHandle;

  size_t count() const;
  bool empty() const { return count() == 0; }
  // One more than the highest index in use.
  uint64_t length() const;
  // Above kLastIndex, nothing more can be inserted.
  uint64_t next_insert() const;
  size_t run_count() const;
  // Null for a small array.
  const Leaves* leaves() const;

  std::optional<Cell> at(uint64_t index) const;
  size_t count_in(Range range, size_t most = SIZE_MAX) const;
  // Visits the runs that have elements in the range, in its direction, until `visit` returns false.
  void walk_runs(Range range, FunctionRef<bool(const Run&, Positions)> visit) const;
  // The same for each element: visit(item).
  void walk(Range range, auto visit) const {
    walk_runs(range, [&](const Run& run, Positions positions) {
      return range.descends() ? run.walk_down(positions, visit) : run.walk_up(positions, visit);
    });
  }
  // Calls add(state, cell) for each element. Unlike a visitor's captures, the state can stay in registers.
  template <class State>
  State fold(Range range, State state, auto add) const {
    walk_runs(
        range, [&](const Run& run, Positions positions) __attribute__((flatten)) {
          State local = state;
          const auto visit = [&](const Item& item) {
            add(local, item.cell);
            return true;
          };
          if (range.descends()) {
            run.walk_down(positions, visit);
          } else {
            run.walk_up(positions, visit);
          }
          state = local;
          return true;
        });
    return state;
  }

  // These two give how many indexes they have filled or emptied. The values go to consecutive indexes.
  size_t set(uint64_t first_index, Argv values);
  size_t erase(Range range);
  // The items ascend, and come after all that it has.
  void append(std::span<const Item> items) { put(items); }
  // The array must exist.
  void seek(uint64_t next_insert);
  // These two give the index of the last value. There must be room for them all.
  uint64_t insert(Argv values);
  uint64_t insert_in_ring(uint64_t ring_size, Argv values);

 private:
  Run inline_run() const;
  size_t put(std::span<const Item> items);
  void splice_in_entry(const Splice& splice);
  void return_to_entry_if_small();
  void note_next_insert(uint64_t next_insert);
  size_t unbroken_count_down_from(uint64_t index, size_t most) const;
  void unwind_ring(uint64_t ring_size);
  // Sets what the write gate will count, which is otherwise one for each step of a change.
  void count_changes_as(size_t changes) { count_more_changes(changes - this->changes()); }
};

}  // namespace rk::arrays
