// Distinct names, each with a score, in order. A small set is packed into its entry (packed_scores.hpp); one
// that outgrows that moves to a hash table and a ranked B+tree (score_index.hpp), and stays there.
//
// Every range is first turned into ranks, which costs O(log n), so offsets and counts are arithmetic.
// Names passed in must not be views of this set, and callbacks must not change it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/subset.hpp"
#include "redkite/storage/value_handle.hpp"
#include "types/common/packing.hpp"
#include "types/sorted_set/score_order.hpp"

namespace rk {

class ScoreIndex;

class SortedSet : public ValueHandle {
 public:
  static constexpr Type kType = Type::kSortedSet;
  static constexpr bool kVanishesWhenEmpty = true;

  class Loader;

  using ValueHandle::ValueHandle;

  size_t size() const;
  bool empty() const { return size() == 0; }
  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  std::optional<double> score_of(std::string_view name) const;
  // Which of up to 64 names are there, with their scores. Faster than asking about each.
  Subset scores_of(std::span<const std::string_view> names, double* scores) const;
  std::optional<Ranked> rank_of(std::string_view name) const;
  size_t count_before(const Cut& cut) const;
  // For each score, how many elements have a lower one. Quickest when the scores lie close together.
  void count_below_each(std::span<const double> ascending, size_t* counts) const;

  // `ranks` must lie within the set.
  void visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const;
  // In ascending order. An element's value is its score's eight bytes, which last only for that call.
  void for_each(FunctionRef<void(const Element&)> visitor) const;
  // Visits about `count` elements, or all of a packed set, and gives the cursor to go on from.
  uint64_t scan(uint64_t cursor, size_t count, FunctionRef<void(Scored)> visitor) const;

  // Shows `decide` the name's score, if it has one, and stores the score that it answers, if any.
  void update(std::string_view name, FunctionRef<std::optional<double>(std::optional<double>)> decide);
  void set(std::string_view name, double score) {
    update(name, [score](std::optional<double>) { return score; });
  }
  // Returns whether the name was there.
  bool erase(std::string_view name);
  void erase(Ranks ranks);

  void check_invariants() const;

 private:
  void widen();
  void put_packed(Scored element, Packing packing, Ranks replaced);
  ScoreIndex& unpack();
};

// Builds a whole set from elements in any order, much faster than adding them one by one.
class SortedSet::Loader {
 public:
  // Room is set aside for `expected` elements, so check a count from a file against the file's size.
  explicit Loader(size_t expected);
  Loader(const Loader&) = delete;
  ~Loader();

  // Copies the name.
  void add(std::string_view name, double score);
  // Call once. Replaces the value of `target`, of whatever type, and its deadline. Returns false, and leaves
  // `target` alone, if a name came twice or a score was NaN.
  bool finish(SortedSet& target);

 private:
  struct Pending {
    size_t name_offset;
    size_t name_size;
    double score;
  };

  std::vector<Scored> pending_elements() const;

  size_t expected_;
  bool valid_ = true;
  Packing packing_ = Packing::kNarrow;
  std::string names_;
  std::vector<Pending> pending_;
  std::unique_ptr<ScoreIndex> index_;  // Takes over from those two when the set is too big to pack.
};

}  // namespace rk
