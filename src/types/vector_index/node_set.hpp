// The nodes that one search has met. It has a bit for each, and empties in proportion to what it holds.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "redkite/base/memory/scratch.hpp"
#include "types/vector_index/rows.hpp"

namespace rk::vectors {

class NodeSet {
 public:
  // Empties it, and makes it ready for nodes below `node_count`.
  void reset(size_t node_count) {
    for (const Node node : members_) words_[node / 64] = 0;
    memory::reset_scratch(members_);
    words_.resize(node_count / 64 + 1);
    if (words_.size() < words_.capacity() / 4) words_.shrink_to_fit();
  }

  // Returns whether it is new.
  bool insert(Node node) {
    const size_t before = members_.size();
    insert_all(&node, 1);
    return members_.size() > before;
  }

  // Gives those that are new, valid until the next call. It has no branch that the nodes decide.
  std::span<const Node> insert_all(const Node* nodes, size_t count) {
    const size_t before = members_.size();
    members_.resize(before + count);
    Node* const first = members_.data() + before;
    size_t added = 0;
    for (size_t i = 0; i < count; ++i) {
      const Node node = nodes[i];
      uint64_t& word = words_[node / 64];
      first[added] = node;
      added += ~word >> node % 64 & 1;
      word |= uint64_t{1} << node % 64;
    }
    members_.resize(before + added);
    return {first, added};
  }

  std::span<const Node> members() const { return members_; }
  size_t memory_bytes() const { return words_.capacity() * sizeof(uint64_t); }

 private:
  std::vector<uint64_t> words_;
  memory::TransientVector<Node> members_;
};

}  // namespace rk::vectors
