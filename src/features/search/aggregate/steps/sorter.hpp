// SORTBY. It holds at most about twice as many rows as are wanted.
#pragma once

#include "features/search/aggregate/steps/table.hpp"
#include "features/search/index/document_table.hpp"

namespace rk::search::aggregate {

struct SortKey {
  Slot slot;
  bool is_descending;
};

// Negative if `a` comes first. In either direction, rows that lack a key come after those that have it.
inline int order_by(std::span<const SortKey> keys, Row a, Row b) {
  for (const auto [slot, is_descending] : keys) {
    const int sign = order(a[slot], b[slot]);
    if (sign == 0) continue;
    const bool is_reversed = is_descending || a[slot].is_missing() || b[slot].is_missing();
    return (sign < 0) == is_reversed ? 1 : -1;
  }
  return 0;
}

struct SortStep {
  std::vector<SortKey> keys;
  size_t offset;
  size_t count;
};

class Sorter {
 public:
  Sorter(const SortStep& step, const DocumentTable& documents, size_t width)
      : step_(step), documents_(documents), rows_{.width = width} {}

  void add(DocId doc, Row row) {
    if (bar_.empty() || order_by(step_.keys, row, bar_) <= 0) consider(doc, row);
  }
  Table finish();

 private:
  void consider(DocId doc, Row row);
  bool precedes(DocId a_doc, Row a, DocId b_doc, Row b) const;
  bool precedes(uint32_t a, uint32_t b) const;
  // The numbers of the rows up to the end of the wanted ones. Only the last is sure to be in its place.
  std::vector<uint32_t> select() const;
  Table copy(std::span<const uint32_t> numbers) const;

  const SortStep& step_;
  const DocumentTable& documents_;
  Table rows_;
  // Once it has some, a row that does not precede this one is not wanted. Its texts lie in `rows_`.
  std::vector<Value> bar_;
  DocId bar_doc_ = kNoDoc;
};

}  // namespace rk::search::aggregate
