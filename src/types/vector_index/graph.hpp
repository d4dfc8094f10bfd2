// A hierarchical navigable small world (HNSW) over some Points: it decides which nodes to link.
//
// A node links to near ones that lie in different directions. A candidate is "shadowed", and passed over, if
// one of the links already made is nearer to it than the node is. Irregular nodes have no links.
#pragma once

#include <span>
#include <vector>

#include "types/vector_index/links.hpp"
#include "types/vector_index/vector_index.hpp"
#include "types/vector_index/walk.hpp"

namespace rk::vectors {

class Graph {
 public:
  Graph(GraphOptions options, const Points& points, NodeSet& met);

  const GraphOptions& options() const { return options_; }
  size_t memory_bytes() const { return links_.memory_bytes(); }

  const Links& links() const { return links_; }
  int top_level() const { return entry_ == kNoNode ? -1 : links_.level_of(entry_); }
  void watch(Links::Watcher* watcher) { links_.watch(watcher); }

  // Call it after a point has been appended. The width is that of the walk that finds its neighbours.
  void append() { append(options_.ef_construction); }
  void append(uint32_t width);
  // Call it before the point is removed. The last node takes its place.
  void remove(Node node);
  bool release_some() { return links_.release_some(); }
  void compact(Relocator& relocator) { links_.compact(relocator); }

  // These three take over a graph of regular nodes that was built elsewhere, and may have more links than
  // fit here. Each node comes in place of `append`, and then its links to earlier nodes.
  void adopt_node(int level);
  void adopt_link(Node earlier, int level);
  void finish_adopting();

  // As Walk::run, on level 0.
  std::span<const Candidate> search(const Goal& goal);

  void check_invariants() const;

 private:
  struct Neighbour {
    auto operator<=>(const Neighbour&) const = default;

    float spacing;
    Node node;
  };
  using Neighbours = std::vector<Neighbour>;

  int draw_level();
  Node descend(const Goal& goal, int level);
  void connect(Node node, int level, std::span<const Candidate> candidates);
  void try_to_link(Node node, Node other, int level);
  Node link_to_give_up(Node full, Node newcomer, int level);
  bool is_needy(Node node, int level) const { return links_.of(node, level).size() < fewest_links_; }
  bool is_shadowed(Neighbour candidate, std::span<const Node> links) const;
  void sort_by_spacing(Node node, std::span<const Node> others, Neighbours& sorted) const;
  void replace_entry();
  void mend(std::span<const Node> orphans, int level);
  void reconnect(Node node, int level);

  GraphOptions options_;
  size_t fewest_links_;  // A node with fewer takes even shadowed ones.
  const Points& points_;
  Links links_;
  Walk walk_;
  Node entry_ = kNoNode;
  uint64_t draws_ = 0;
  Neighbours sorted_;
  std::vector<Node> nodes_;
};

}  // namespace rk::vectors
