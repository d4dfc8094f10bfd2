// The index's copy of each vector. A sketch stands for the vector's offset from the index's centre, as one
// signed byte an element and a step to multiply them by, and it knows how far it is from the truth. Two
// sketches thus give an estimate of a distance, and bounds that the exact distance is sure to respect.
//
// Very short vectors are kept as floats. They cost little, and lie too close together for a byte.
//
// An estimate rises with the distance, but is on a scale of its own. For kL2 and kCosine it is the gap: the
// square of the Euclidean distance between the sketches.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "types/vector_index/elements.hpp"
#include "types/vector_index/kernels.hpp"
#include "types/vector_index/points.hpp"

namespace rk::vectors {

// The code follows it in memory.
struct Sketch : Point {
  // A vector with a NaN, an infinity or a huge element has no useful sketch, and is irregular.
  bool is_regular() const { return error < INFINITY && length < INFINITY; }
  const int8_t* code() const { return reinterpret_cast<const int8_t*>(this + 1); }

  float step;
  float length;  // Of the offset that the code stands for.
  float error;   // The true offset is at most this far from that one.
  float share;   // The part of any inner product that this vector decides alone.
};

struct Bounds {
  double least;
  double most;
};

class Sketches final : public Points {
 public:
  // The most nodes for one call of `sieve`.
  static constexpr size_t kBatch = 64;

  explicit Sketches(Space space);

  Node size() const override { return rows_.size(); }
  size_t sketch_bytes() const { return rows_.row_bytes(); }
  size_t memory_bytes() const;
  const Sketch& operator[](Node node) const override { return *reinterpret_cast<const Sketch*>(rows_[node]); }
  void prefetch(Node node) const { rows_.prefetch(node); }
  void prefetch_all(std::span<const Node> nodes) const override;

  // Both take a Ruler's origin. A probe is valid until the next one, or the next change.
  void append(std::span<const float> vector);
  const Sketch& make_probe(std::span<const float> vector);
  // The last node takes its place.
  void remove(Node node);
  bool release_some() { return rows_.release_some(); }

  bool is_regular(Node node) const override { return (*this)[node].is_regular(); }
  bool has_twin(Node node, std::span<const Node> others) const override;

  void estimate(const Point& probe, std::span<const Node> nodes, float* estimates) const override;
  // A spacing is a gap. But an inner product favours long vectors, so for it they are first turned inside
  // out, each divided by its squared length. That brings the long ones together in the middle of the graph.
  void measure_spacings(const Point& point, std::span<const Node> nodes, float* spacings) const override;

  struct Survivor {
    Node node;
    Bounds distance;
  };
  // Writes those nodes whose exact distance may be `limit` or less, and gives their count.
  size_t sieve(const Sketch& probe, std::span<const Node> nodes, double limit, Survivor* survivors) const;
  // The same for the batch that starts at this node.
  size_t sieve_from(const Sketch& probe, Node first, double limit, Survivor* survivors) const;

  float noise(const Point& point, Node node, float estimate) const override;
  float estimate_for(double distance) const;

 private:
  struct Batch;

  bool keeps_floats() const { return space_.dimension <= kNumberStep; }
  void draw(std::span<const float> vector, Sketch& sketch);
  void draw_code(Sketch& sketch);
  void choose_centre();
  void load(std::span<const Node> nodes, Batch& batch) const;
  void measure_gaps(const Sketch& probe, const Batch& batch, float* gaps) const;
  void estimate(const Sketch& probe, const Batch& batch, float* estimates) const;
  size_t sieve(const Sketch& probe, const Batch& batch, double limit, Survivor* survivors) const;
  template <class Number>
  Number most_product_error(const Sketch& probe, Number length, Number error) const;
  Bounds bounds(const Sketch& probe, const Sketch& sketch, float estimate) const;

  Space space_;
  size_t code_bytes_;
  float rounding_;  // The most that floating-point sums can be off by, as a share of their terms.
  // An error points in no particular direction, so only this share of it is likely to change a distance.
  float likely_share_;
  CodeKernel kernel_ = code_kernels().front();
  Rows rows_;

  // Vectors often share a large part, which would use up the bytes' range. Zero until there are enough of
  // them.
  std::vector<float> centre_;
  float centre_length_ = 0;
  bool has_centre_ = false;
  // For kCosine: the most that any vector's squared length has been from 1.
  float length_error_ = 0;

  std::vector<float> offset_;
  std::vector<float> probe_;
};

}  // namespace rk::vectors
