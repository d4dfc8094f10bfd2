// What a graph needs to know of its nodes' vectors. A search index gives it sketches, and a vector set the
// vectors themselves. Each call is for several nodes, so that its being virtual costs little.
#pragma once

#include <span>

#include "types/vector_index/rows.hpp"

namespace rk::vectors {

// The start of a node's vector, or of a query's. Only the Points that made it can read it.
struct Point {};

class Points {
 public:
  virtual Node size() const = 0;
  virtual const Point& operator[](Node node) const = 0;
  virtual void prefetch_all(std::span<const Node> nodes) const = 0;
  // An irregular node has no place in a graph.
  virtual bool is_regular(Node node) const = 0;
  virtual bool has_twin(Node node, std::span<const Node> others) const = 0;

  // The next two write a number for each node, and may write more, up to a multiple of kCodesAtOnce. For
  // regular nodes it is finite. An estimate rises with the distance.
  virtual void estimate(const Point& probe, std::span<const Node> nodes, float* estimates) const = 0;
  // How far apart the graph should take the probe and each node to be.
  virtual void measure_spacings(const Point& probe, std::span<const Node> nodes, float* spacings) const = 0;
  // How much higher than this node's an estimate is likely to get, while its distance is in truth lower.
  virtual float noise(const Point& probe, Node node, float estimate) const = 0;

 protected:
  ~Points() = default;
};

}  // namespace rk::vectors
