// The name and the attributes of each node of a vector set. A name is found by its hash, or in order.
#pragma once

#include <optional>
#include <string_view>

#include "redkite/storage/table.hpp"
#include "types/common/sorted_chunks.hpp"
#include "types/vector_index/rows.hpp"

namespace rk::vector_set {

class Names {
  // Its key is the name, and its value the node.
  struct Named {
    std::string_view name() const { return member->key(); }

    Member* member;
  };

 public:
  Names();
  Names(const Names&) = delete;
  ~Names();

  size_t count_with_attributes() const { return count_with_attributes_; }
  size_t memory_bytes() const;

  std::optional<vectors::Node> find(std::string_view name) const;
  void prefetch(std::string_view name, PrefetchStep step) const;
  std::string_view name_of(vectors::Node node) const { return row(node).name->key(); }
  // Empty if it has none.
  std::string_view attributes_of(vectors::Node node) const;
  // Visits the names from `first` on, in the order of their bytes, while `visit` returns true.
  void visit_from(std::string_view first, FunctionRef<bool(std::string_view)> visit) const;

  // Adds a node at the end. The name must be absent.
  void append(std::string_view name);
  void set_attributes(vectors::Node node, std::string_view attributes);
  // The last node takes its place.
  void remove(vectors::Node node);
  // The two exchange their numbers.
  void swap_with_last(vectors::Node node);
  // Returns whether more is left.
  bool release_some();
  void compact(Relocator& relocator);

 private:
  struct Row {
    Member* name;
    Member* attributes;  // Its value. Null if there are none.
  };

  Row& row(vectors::Node node) const { return *reinterpret_cast<Row*>(rows_[node]); }

  vectors::Rows rows_{sizeof(Row)};
  Table<Member> table_;
  SortedChunks<Named, &Named::name> order_;
  size_t count_with_attributes_ = 0;
  size_t member_bytes_ = 0;
};

}  // namespace rk::vector_set
