#include "types/vector_index/ruler.hpp"

#include <algorithm>
#include <cmath>

#include "redkite/base/check.hpp"
#include "redkite/storage/half_floats.hpp"
#include "types/vector_index/kernels.hpp"

namespace rk::vectors {
namespace {

template <class Half>
void round_all_to(std::vector<float>& numbers) {
  for (float& number : numbers) number = static_cast<float>(Half::nearest(number));
}

}  // namespace

Ruler::Ruler(Space space) : space_(space) {
  const size_t count = padded(space.dimension, kNumberStep);
  floats_.origin.resize(count);
  if (uses_doubles()) {
    doubles_.origin.resize(count);
    doubles_.other.resize(count);
  } else {
    floats_.other.resize(count);
  }
}

void Ruler::set_origin(std::string_view vector) {
  RK_CHECK(vector.size() == space_.vector_bytes());
  if (!uses_doubles()) return read(vector.data(), floats_.origin);
  read(vector.data(), doubles_.origin);
  const double length = space_.metric == Metric::kCosine ? length_of(doubles_.origin) : 1;
  for (size_t i = 0; i < space_.dimension; ++i) {
    floats_.origin[i] = static_cast<float>(doubles_.origin[i] / length);
  }
}

double Ruler::distance_to(std::string_view vectors) {
  RK_CHECK(!vectors.empty() && vectors.size() % space_.vector_bytes() == 0);
  double nearest = NAN;
  for (; !vectors.empty(); vectors.remove_prefix(space_.vector_bytes())) {
    double distance = uses_doubles() ? measure(vectors.data(), doubles_) : measure(vectors.data(), floats_);
    if (is_integer(space_.type)) distance = static_cast<float>(distance);
    if (is_nearer(distance, nearest)) nearest = distance;
  }
  return nearest;
}

size_t Ruler::memory_bytes() const {
  return (floats_.origin.size() + floats_.other.size()) * sizeof(float) +
         (doubles_.origin.size() + doubles_.other.size()) * sizeof(double);
}

void Ruler::read(const char* vector, std::vector<float>& numbers) const {
  read_elements(space_.type, vector, space_.dimension, numbers.data());
  if (space_.metric != Metric::kCosine) return;
  const auto length = static_cast<float>(std::sqrt(sum_of_squares(numbers.data(), space_.dimension)));
  divide_all(numbers.data(), space_.dimension, length);
  if (space_.type == ElementType::kBfloat16) round_all_to<Bfloat16>(numbers);
  if (space_.type == ElementType::kFloat16) round_all_to<Float16>(numbers);
}

void Ruler::read(const char* vector, std::vector<double>& numbers) const {
  read_elements(space_.type, vector, space_.dimension, numbers.data());
  if (space_.metric != Metric::kCosine || is_integer(space_.type)) return;
  const double length = length_of(numbers);
  for (size_t i = 0; i < space_.dimension; ++i) numbers[i] /= length;
}

double Ruler::length_of(const std::vector<double>& numbers) const {
  return std::sqrt(sum_of_products(numbers.data(), numbers.data(), space_.dimension));
}

template <class Number>
Number Ruler::measure(const char* vector, Pair<Number>& pair) const {
  read(vector, pair.other);
  if (space_.metric == Metric::kL2) {
    return sum_of_squared_gaps(pair.origin.data(), pair.other.data(), space_.dimension);
  }
  const Number product = sum_of_products(pair.origin.data(), pair.other.data(), space_.dimension);
  if (space_.metric == Metric::kInnerProduct || !is_integer(space_.type)) return 1 - product;
  // Integers cannot be scaled beforehand.
  const float lengths =
      static_cast<float>(length_of(doubles_.origin)) * static_cast<float>(length_of(doubles_.other));
  return 1 - static_cast<float>(product) / lengths;
}

}  // namespace rk::vectors
