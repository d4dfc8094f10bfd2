// A search of one level of the graph. It keeps a pool of the nearest nodes that it has met, and looks at the
// links of the nearest one that it has not expanded, until none is left.
#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "types/vector_index/links.hpp"
#include "types/vector_index/node_set.hpp"
#include "types/vector_index/points.hpp"

namespace rk::vectors {

struct Candidate {
  static constexpr Node kMostNodes = Node{1} << 30;

  float estimate;
  Node node : 30;
  bool is_wanted : 1;
  bool is_expanded : 1;
};

struct Goal {
  enum class Purpose {
    kLinking,   // It goes by spacings, which make a sound graph whatever the metric is.
    kDescent,   // It goes by estimates.
    kMatching,  // It does too, and also keeps the nodes that only the sketches' noise puts out of reach.
  };

  const Point& probe;
  Purpose purpose;
  size_t width = 1;          // How many wanted nodes to keep.
  float radius = -INFINITY;  // Nodes with an estimate up to this are kept as well.
  // The walk passes through other nodes, but they do not fill its width.
  std::optional<FunctionRef<bool(Node)>> is_wanted;
  // Is told of each few nodes that the walk has met.
  std::optional<FunctionRef<bool(size_t nodes)>> should_give_up;
};

class Walk {
 public:
  Walk(const Points& points, const Links& links, NodeSet& met) : points_(points), links_(links), met_(met) {}

  // Gives the pool, nearest first and valid until the next run, or nothing if it gave up.
  std::span<const Candidate> run(const Goal& goal, Node start, int level);

 private:
  void meet(const Goal& goal, std::span<const Node> nodes);
  void add(const Goal& goal, Node node, float estimate);
  void tighten(const Goal& goal);

  const Points& points_;
  const Links& links_;
  NodeSet& met_;

  memory::TransientVector<Candidate> pool_;
  size_t next_ = 0;          // All before this are expanded.
  size_t wanted_count_ = 0;  // Counts up to the width.
  size_t last_wanted_ = 0;   // Once it has, the place of the last wanted node within the width.
  float limit_ = 0;          // A node with a higher estimate is of no use.
};

}  // namespace rk::vectors
