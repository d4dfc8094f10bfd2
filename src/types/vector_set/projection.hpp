// The matrix with which REDUCE turns a client's vector into a shorter one. It never changes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rk::vector_set {

class Projection {
 public:
  // The most numbers in a new matrix, since a short request could otherwise ask for gigabytes.
  static constexpr size_t kMostCells = size_t{1} << 24;

  // The one that Redis would make: the first rows of a Hadamard matrix.
  Projection(uint32_t inputs, uint32_t outputs);
  // From what `rows` gave.
  Projection(uint32_t inputs, std::string_view rows);

  uint32_t inputs() const { return inputs_; }
  size_t memory_bytes() const { return columns_.size() * sizeof(float); }
  // Floats, in one row for each output.
  std::string rows() const;
  std::vector<float> apply(std::span<const float> numbers) const;

 private:
  uint32_t inputs_;
  uint32_t outputs_;
  // By columns, so that all the outputs are summed side by side, and each in Redis's order.
  std::vector<float> columns_;
};

}  // namespace rk::vector_set
