// Measures exact distances from one vector, its origin. "Exact" means computed as Redis does: in floats, or
// in doubles for kFloat64 and the integers. For kCosine, both vectors are first scaled to length 1, and
// rounded back to their floating type.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "types/vector_index/elements.hpp"

namespace rk::vectors {

// The order of distances, in which NaN comes last.
inline bool is_nearer(double a, double b) { return a < b || (a == a && b != b); }

class Ruler {
 public:
  explicit Ruler(Space space);

  void set_origin(std::string_view vector);
  // The origin as floats, scaled if the metric is kCosine, and padded for the kernels.
  std::span<const float> origin() const { return floats_.origin; }
  // To the nearest of one or more vectors.
  double distance_to(std::string_view vectors);

  size_t memory_bytes() const;

 private:
  template <class Number>
  struct Pair {
    std::vector<Number> origin;
    std::vector<Number> other;
  };

  bool uses_doubles() const { return space_.type == ElementType::kFloat64 || is_integer(space_.type); }
  void read(const char* vector, std::vector<float>& numbers) const;
  void read(const char* vector, std::vector<double>& numbers) const;
  double length_of(const std::vector<double>& numbers) const;
  template <class Number>
  Number measure(const char* vector, Pair<Number>& pair) const;

  Space space_;
  Pair<float> floats_;
  Pair<double> doubles_;
};

}  // namespace rk::vectors
