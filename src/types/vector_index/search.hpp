// One query: it finds candidates by a scan or a walk, and ranks them by their originals.
#pragma once

#include <vector>

#include "types/vector_index/graph.hpp"
#include "types/vector_index/labels.hpp"
#include "types/vector_index/ruler.hpp"
#include "types/vector_index/sketches.hpp"
#include "types/vector_index/vector_index.hpp"

namespace rk::vectors {

struct VectorIndex::Parts {
  Parts(Space space, std::optional<GraphOptions> options) : ruler(space), sketches(space) {
    if (options) graph.emplace(*options, sketches, met);
  }

  Ruler ruler;
  Sketches sketches;
  Labels labels;
  NodeSet met;
  std::optional<Graph> graph;
};

class VectorIndex::Search {
 public:
  Search(Parts& index, const Query& query);

  Matches nearest(size_t count);
  Matches within(double radius);

 private:
  using Survivor = Sketches::Survivor;

  size_t scan_cost() const;
  bool is_worth_walking(size_t width) const;
  std::span<const Candidate> walk(size_t width, float radius);
  bool walk_to_nearest();
  void scan_for_nearest();
  void scan_the_rest();
  void scan(const double& limit, FunctionRef<void(const Survivor&)> visit);

  void start_ranking();
  void rank(Node node);
  bool is_full() const { return matches_.size() == count_; }
  bool spend(size_t bytes);
  Matches finish();

  Parts& index_;
  const Query& query_;
  const Sketch& probe_;

  size_t count_ = SIZE_MAX;
  std::optional<double> radius_;
  std::vector<Match> matches_;  // A heap with the farthest on top, once it is full.
  double limit_ = INFINITY;     // Nothing farther can match.

  size_t nodes_walked_ = 0;
  size_t bytes_until_asking_ = 0;  // It asks at once too, since a query may hold many searches.
  bool is_overdue_ = false;
};

}  // namespace rk::vectors
