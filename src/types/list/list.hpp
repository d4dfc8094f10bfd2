// A sequence of strings. A short one is a single PackedList inside its entry; a long one is a ChunkedList of
// them. Either costs about a byte per element.
//
// Indexes count from the front and must be in range. An element passed in must not be a view of this list,
// and the view that a visitor gets dies with the visit.
#pragma once

#include <optional>
#include <string_view>

#include "redkite/storage/stored_text.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk {

class ChunkedList;

enum class End { kFront, kBack };

class List : public ValueHandle {
 public:
  static constexpr Type kType = Type::kList;
  static constexpr bool kVanishesWhenEmpty = true;

  using ValueHandle::ValueHandle;

  size_t size() const;
  bool empty() const { return size() == 0; }
  // As OBJECT ENCODING answers.
  std::string_view encoding() const;

  StoredText at(size_t index) const;
  StoredText peek(End end) const { return at(end == End::kFront ? 0 : size() - 1); }
  // Visits `count` elements, starting `skipped` elements away from one end and moving toward the other.
  void walk(End from, size_t skipped, size_t count, FunctionRef<void(std::string_view)> visit) const;
  void for_each(FunctionRef<void(const Element&)> visit) const;
  // Among the `count` elements nearest to an end, reports the index of each that equals `element`, nearest
  // first, for as long as `found` returns true.
  void search(End from, size_t count, std::string_view element, FunctionRef<bool(size_t)> found) const;
  std::optional<size_t> find(End from, std::string_view element) const;

  void push(End end, std::string_view element) { insert(end == End::kFront ? 0 : size(), element); }
  void push_back(std::string_view element) { push(End::kBack, element); }
  void pop(End end, size_t count = 1) { erase(end == End::kFront ? 0 : size() - count, count); }
  // `index` may be size().
  void insert(size_t index, std::string_view element);
  void set(size_t index, std::string_view element);
  void erase(size_t first, size_t count);
  // Erases the rest. The list must exist. As in Redis, keeping everything is a change too.
  void keep(size_t first, size_t count);
  // Erases up to `limit` elements that equal `element`, nearest to an end first, and gives their number.
  size_t remove(End from, size_t limit, std::string_view element);

  void check_invariants() const;

 private:
  // Returns false, having changed nothing, if the result belongs in a box.
  bool splice_in_entry(size_t first, size_t removed, std::optional<std::string_view> added);
  ChunkedList& change_chunks();
  void finish_erasing(ChunkedList& chunks, size_t erased);
  // Like walk, but calls visit(index, element) and stops when that returns false.
  template <class Visit>
  void visit_elements(End from, size_t skipped, size_t count, Visit visit) const;
};

}  // namespace rk
