#include "types/vector_set/projection.hpp"

#include <bit>
#include <cmath>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/widest_instructions.hpp"

namespace rk::vector_set {
namespace {

RK_WIDEST_INSTRUCTIONS void add_columns(const float* columns, std::span<const float> weights,
                                        float* __restrict sums, size_t count) {
  for (const float weight : weights) {
    for (size_t i = 0; i < count; ++i) sums[i] += columns[i] * weight;
    columns += count;
  }
}

}  // namespace

Projection::Projection(uint32_t inputs, uint32_t outputs) : inputs_(inputs), outputs_(outputs) {
  const float size = 1 / std::sqrt(static_cast<float>(inputs));
  columns_.reserve(size_t{inputs} * outputs);
  for (uint32_t column = 0; column < inputs; ++column) {
    for (uint32_t row = 0; row < outputs; ++row)
      columns_.push_back(std::popcount(row & column) % 2 == 0 ? size : -size);
  }
}

Projection::Projection(uint32_t inputs, std::string_view rows)
    : inputs_(inputs), outputs_(rows.size() / sizeof(float) / inputs) {
  columns_.reserve(size_t{inputs_} * outputs_);
  for (size_t column = 0; column < inputs_; ++column) {
    for (size_t row = 0; row < outputs_; ++row) {
      columns_.push_back(load<float>(rows.data() + (row * inputs_ + column) * sizeof(float)));
    }
  }
}

std::string Projection::rows() const {
  std::string rows(memory_bytes(), '\0');
  for (size_t row = 0; row < outputs_; ++row) {
    for (size_t column = 0; column < inputs_; ++column) {
      store(rows.data() + (row * inputs_ + column) * sizeof(float), columns_[column * outputs_ + row]);
    }
  }
  return rows;
}

std::vector<float> Projection::apply(std::span<const float> numbers) const {
  RK_CHECK(numbers.size() == inputs_);
  std::vector<float> sums(outputs_);
  add_columns(columns_.data(), numbers, sums.data(), outputs_);
  return sums;
}

}  // namespace rk::vector_set
