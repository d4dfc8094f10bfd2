// How many of a database's keys there are of each type and size, for the Keysizes section of INFO.
//
// The counts are exact and reading them takes no walk. The write gate looks up a key's cell when it opens the
// key and again when it closes it, and moves one count if the two differ. A flush or swap takes the counts
// along with the table. Nothing is decompressed for this, since a compressed value remembers its size class.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "redkite/storage/value_handle.hpp"

namespace rk {

class KeySizes {
 public:
  // The first five are those types. Hashes with deadlines on fields are counted apart from the others.
  enum class Row : uint8_t { kStrings, kLists, kSets, kSortedSets, kHashes, kTimedHashes };
  // A size is a string's bytes or a collection's elements. Class 0 is size 0, and class n starts at 2^(n-1).
  static constexpr size_t kClassCount = 40;
  static size_t class_of(size_t size) { return std::min<size_t>(std::bit_width(size), kClassCount - 1); }

  // A row and a class. Absent keys and those of other types share one that nobody reads.
  enum class Cell : uint8_t { kUncounted = (static_cast<size_t>(Row::kTimedHashes) + 1) * kClassCount };

  // Each of the five types calls this with its handle, whose size() must take constant time. It holds for the
  // whole process, since the keyspace that a load fills knows no types.
  template <Value T>
  static void measure_with() {
    measures.at(static_cast<size_t>(T::kType)) = cell_of_type<T>;
  }

  static Cell cell_of(const Entry* entry) {
    if (entry == nullptr) return Cell::kUncounted;
    if (entry->form() == inline_form(Type::kString))
      return cell(Row::kStrings, class_of(entry->value().size()));
    const auto type = static_cast<size_t>(entry->type());
    return type < measures.size() && measures[type] != nullptr ? measures[type](*entry) : Cell::kUncounted;
  }
  // For an entry that is about to take the place of one with the same content.
  static void remember_class(Entry& compressed, const Entry& old);

  void move(Cell from, Cell to) {
    if (from == to) return;
    --counts_[static_cast<size_t>(from)];
    ++counts_[static_cast<size_t>(to)];
  }
  size_t count(Row row, size_t size_class) const {
    return counts_[static_cast<size_t>(cell(row, size_class))];
  }
  size_t count(Row row) const;

 private:
  static Cell cell(Row row, size_t size_class) {
    return static_cast<Cell>(static_cast<size_t>(row) * kClassCount + size_class);
  }
  template <Value T>
  [[gnu::flatten]] static Cell cell_of_type(const Entry& entry) {
    const bool has_timed_fields = T::kType == Type::kHash && entry.first_field_deadline() != kNever;
    const Row row = has_timed_fields ? Row::kTimedHashes : static_cast<Row>(T::kType);
    return cell(row, entry.compressed() ? class_of_compressed(entry) : class_of(View<T>(&entry)->size()));
  }
  [[gnu::noinline]] static size_t class_of_compressed(const Entry& entry);

  static inline std::array<Cell (*)(const Entry&), static_cast<size_t>(Type::kHash) + 1> measures{};

  std::array<uint32_t, static_cast<size_t>(Cell::kUncounted) + 1> counts_{};
};

}  // namespace rk
