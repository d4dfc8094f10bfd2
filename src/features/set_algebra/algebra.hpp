// Intersections, unions and differences, for the commands of both sets and sorted sets. Elements travel in
// batches, because a table finds many names at once faster than it finds them one by one.
#pragma once

#include <array>
#include <memory_resource>
#include <span>
#include <vector>

#include "redkite/base/subset.hpp"
#include "redkite/storage/record.hpp"
#include "types/sorted_set/score_order.hpp"

namespace rk::algebra {

enum class Aggregate { kSum, kMin, kMax, kCount };

// Its names die with the call that it is passed to.
struct Batch {
  std::span<const std::string_view> names_held() const { return {names.data(), size}; }
  void keep(Subset kept);

  size_t size = 0;
  std::array<std::string_view, Subset::kCapacity> names;
  std::array<double, Subset::kCapacity> scores;
};

using BatchVisitor = FunctionRef<void(const Batch&)>;

// A sorted set, a plain set whose members all score 1, or an absent key.
struct Operand {
  size_t size() const;

  const Entry* entry;
  double weight = 1;
};

using Operands = std::span<const Operand>;

// These two are quickest with the smallest operand first. Counting stops at `limit`.
void intersect(Operands operands, Aggregate aggregate, BatchVisitor visit);
size_t count_common(Operands operands, size_t limit);

// The elements of the first operand that no other has.
void subtract(Operands operands, BatchVisitor visit);
size_t count_difference(Operands operands, size_t limit);

// Quickest with the largest operand last, which it does not walk.
size_t count_union(Operands operands, size_t limit);

// A result's elements in order of arrival, with copies of their names. Fill it by `append` or by `unite`.
class Collection {
 public:
  // The names must be new.
  void append(const Batch& batch);
  void unite(Operands operands, Aggregate aggregate);
  // Only after `unite`.
  Subset contains_each(const Batch& batch) const;

  std::vector<Scored>& elements() { return elements_; }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = 0;  // One more than the element's index; zero if the slot is free.
  };

  void add(std::string_view name, double score);
  size_t slot_for(std::string_view name, uint32_t hash) const;
  void reserve_slots(size_t element_count);

  std::pmr::monotonic_buffer_resource names_;
  std::vector<Scored> elements_;
  std::vector<Slot> slots_;
};

}  // namespace rk::algebra
