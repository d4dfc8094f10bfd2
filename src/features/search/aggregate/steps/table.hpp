// Rows between the steps of an aggregation. The planner gives each property a slot, so a row is just its
// values.
#pragma once

#include <span>
#include <vector>

#include "features/search/expression/value.hpp"
#include "features/search/index/doc_id.hpp"

namespace rk::search::aggregate {

using expression::Arena;
using expression::Value;

using Slot = size_t;
using Row = std::span<const Value>;

struct Table {
  size_t size() const { return docs.size(); }
  Row row(size_t number) const { return {cells.data() + number * width, width}; }
  size_t bytes() const {
    return docs.capacity() * sizeof(DocId) + cells.capacity() * sizeof(Value) + arena.bytes();
  }

  // Copies what the values point to.
  void add(DocId doc, Row values) {
    docs.push_back(doc);
    for (const Value value : values) cells.push_back(value.kept_in(arena));
  }

  size_t width = 0;
  std::vector<DocId> docs;  // Where each row came from. A group has kNoDoc.
  std::vector<Value> cells;
  Arena arena;
};

}  // namespace rk::search::aggregate
