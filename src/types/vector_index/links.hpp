// The edges of a graph with several levels. Every link goes both ways, so a node knows all that point to it,
// and can be removed or renumbered without a search. Each node is on level 0 and on all levels up to its own.
#pragma once

#include <span>

#include "redkite/base/bytes.hpp"
#include "types/vector_index/rows.hpp"

namespace rk::vectors {

class Links {
 public:
  // Hears of a node just before its links or its number change, so that a snapshot can save it first.
  class Watcher {
   public:
    virtual void before_change(Node node) = 0;

   protected:
    ~Watcher() = default;
  };

  // A node has room for `m` links on each upper level, and for twice as many on level 0.
  explicit Links(uint32_t m);

  Node size() const { return lowest_.size(); }
  size_t memory_bytes() const { return lowest_.memory_bytes() + upper_.memory_bytes(); }
  int level_of(Node node) const;

  // Valid until the next change to this node.
  std::span<const Node> of(Node node, int level) const {
    List& links = list(node, level);
    return {links.nodes(), links.count};
  }
  bool has(Node node, Node other, int level) const;
  bool is_full(Node node, int level) const { return list(node, level).count == (level == 0 ? 2 * m_ : m_); }
  void prefetch(Node node) const {
    prefetch_line(lowest_[node]);
    prefetch_line(lowest_[node] + 64);
  }

  // Null ends it.
  void watch(Watcher* watcher) { watcher_ = watcher; }

  // Adds a node without links at the end.
  void append(int level);
  // It must have no links. The last node takes its place.
  void remove(Node node);
  void link(Node a, Node b, int level);
  void unlink(Node a, Node b, int level);
  bool release_some() { return lowest_.release_some() || upper_.release_some(); }
  void compact(Relocator& relocator) {
    lowest_.compact(relocator);
    upper_.compact(relocator);
  }

  void check_invariants() const;

 private:
  // One node's links on one level. They follow it in memory, and on an upper level their owner follows them.
  struct List {
    Node* nodes() { return reinterpret_cast<Node*>(this + 1); }

    uint32_t count = 0;
    uint32_t above = kNoNode;  // The row of upper_ for the next level.
  };

  List& upper(uint32_t row) const { return *reinterpret_cast<List*>(upper_[row]); }
  Node& owner(List& list) const { return list.nodes()[m_]; }
  List& list(Node node, int level) const {
    auto* found = reinterpret_cast<List*>(lowest_[node]);
    for (; level > 0; --level) found = &upper(found->above);
    return *found;
  }
  void announce(Node node) const {
    if (watcher_ != nullptr) watcher_->before_change(node);
  }
  Node& place_of(Node node, List& list);
  void drop_top_level(Node node, int level);

  uint32_t m_;
  Rows lowest_;
  Rows upper_;
  Watcher* watcher_ = nullptr;
};

}  // namespace rk::vectors
