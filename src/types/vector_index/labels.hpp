// Which label each node belongs to, and which nodes each label has.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "types/vector_index/rows.hpp"
#include "types/vector_index/vector_index.hpp"

namespace rk::vectors {

class Labels {
 public:
  Labels() = default;
  Labels(const Labels&) = delete;
  ~Labels();

  size_t count() const { return count_; }
  size_t memory_bytes() const;

  Label label_of(Node node) const { return entry(node).label; }
  // These give kNoNode at the end of a label's nodes.
  Node first(Label label) const {
    const size_t page = label / kLabelsPerPage;
    if (page >= pages_.size() || pages_[page].first_nodes == nullptr) return kNoNode;
    return pages_[page].first_nodes[label % kLabelsPerPage];
  }
  Node next(Node node) const { return entry(node).next; }
  bool is_first(Node node) const { return entry(node).previous == kNoNode; }
  // A hash of all the vectors of the node's label.
  uint64_t fingerprint(Node node) const { return entry(node).fingerprint; }

  // Adds a node at the end.
  void append(Label label, uint64_t fingerprint);
  // The last node takes its place.
  void remove(Node node);
  bool release_some();

  void check_invariants() const;

 private:
  static constexpr size_t kLabelsPerPage = 4096;

  struct Entry {
    uint64_t fingerprint;
    Label label;
    Node previous;
    Node next;
  };

  struct Page {
    Node* first_nodes = nullptr;  // Null while it has no label.
    size_t count = 0;
  };

  Entry& entry(Node node) const { return *reinterpret_cast<Entry*>(entries_[node]); }
  Node& pointer_to(const Entry& entry);
  void count_label(Label label);
  void uncount_label(Label label);
  void free_page(Page& page);

  Rows entries_{sizeof(Entry)};
  std::vector<Page> pages_;
  size_t pages_in_use_ = 0;
  size_t count_ = 0;
};

}  // namespace rk::vectors
