#include "features/search/aggregate/steps/sorter.hpp"

#include <algorithm>
#include <numeric>

namespace rk::search::aggregate {

// As in Redis, equal rows go by the age of their documents, in the direction of the last key.
bool Sorter::precedes(DocId a_doc, Row a, DocId b_doc, Row b) const {
  if (const int sign = order_by(step_.keys, a, b)) return sign < 0;
  if (a_doc == kNoDoc || b_doc == kNoDoc) return false;
  if (step_.keys.back().is_descending) std::swap(a_doc, b_doc);
  return documents_.age(a_doc) < documents_.age(b_doc);
}

bool Sorter::precedes(uint32_t a, uint32_t b) const {
  return precedes(rows_.docs[a], rows_.row(a), rows_.docs[b], rows_.row(b));
}

void Sorter::consider(DocId doc, Row row) {
  if (!bar_.empty() && !precedes(doc, row, bar_doc_, bar_)) return;
  rows_.add(doc, row);
  constexpr size_t kLeastSpareRows = 32;
  if (rows_.size() < 2 * (step_.offset + step_.count) + kLeastSpareRows) return;
  rows_ = copy(select());
  bar_.assign(rows_.cells.end() - std::ssize(row), rows_.cells.end());
  bar_doc_ = rows_.docs.back();
}

Table Sorter::finish() {
  std::vector<uint32_t> numbers = select();
  std::sort(numbers.begin(), numbers.end(), [this](uint32_t a, uint32_t b) { return precedes(a, b); });
  return copy(std::span(numbers).subspan(std::min(step_.offset, numbers.size())));
}

std::vector<uint32_t> Sorter::select() const {
  std::vector<uint32_t> numbers(rows_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const size_t wanted = step_.offset + step_.count;
  if (numbers.size() <= wanted) return numbers;
  std::nth_element(numbers.begin(), numbers.begin() + wanted - 1, numbers.end(),
                   [this](uint32_t a, uint32_t b) { return precedes(a, b); });
  numbers.resize(wanted);
  return numbers;
}

Table Sorter::copy(std::span<const uint32_t> numbers) const {
  Table table{.width = rows_.width};
  table.docs.reserve(numbers.size());
  table.cells.reserve(numbers.size() * table.width);
  for (const uint32_t number : numbers) table.add(rows_.docs[number], rows_.row(number));
  return table;
}

}  // namespace rk::search::aggregate
