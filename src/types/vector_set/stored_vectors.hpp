// The vectors of a set, in the form in which Redis keeps and saves them: scaled to length 1, and then perhaps
// quantised. The graph measures these directly, so a set has no second copy of them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/vector_index/kernels.hpp"
#include "types/vector_index/points.hpp"

namespace rk::vector_set {

using vectors::Node;

// These have the numbers that RDB files give them.
enum class Quantisation : uint8_t { kNone, kInt8, kBinary };

// Its code follows it in memory: floats, signed bytes or bits, padded with zeros for the kernels.
struct Vector : vectors::Point {
  const int8_t* code() const { return reinterpret_cast<const int8_t*>(this + 1); }

  float length;  // Before it was scaled.
  float range;   // What a byte of 127 stands for.
};

// A vector that is in no set.
class LooseVector {
 public:
  LooseVector(size_t row_bytes, float length, float range);

  const Vector& operator*() const { return *reinterpret_cast<const Vector*>(row_.data()); }
  char* code() { return reinterpret_cast<char*>(row_.data()) + sizeof(Vector); }

 private:
  std::vector<float> row_;
};

class StoredVectors final : public vectors::Points {
 public:
  static constexpr uint32_t kMaxDimension = 65536;

  StoredVectors(Quantisation quantisation, uint32_t dimension);

  Quantisation quantisation() const { return quantisation_; }
  uint32_t dimension() const { return dimension_; }
  size_t memory_bytes() const { return rows_.memory_bytes(); }

  // Any floats will do, as long as there are `dimension` of them.
  LooseVector encode(std::vector<float> numbers) const;
  // As nearly as possible the numbers that it was made from. Bits give 1 and -1.
  std::vector<float> decode(const Vector& vector) const;
  // The code without its padding, as files and VEMB RAW have it.
  std::string_view bytes_of(const Vector& vector) const;
  // Whether `bytes_of` could have given these.
  bool is_code(std::string_view bytes) const;
  LooseVector from_bytes(std::string_view bytes, float length, float range) const;
  bool holds(Node node, const Vector& vector) const;

  void append(const Vector& vector);
  // The last node takes its place.
  void remove(Node node) { rows_.remove(node); }
  bool release_some() { return rows_.release_some(); }
  void compact(Relocator& relocator) { rows_.compact(relocator); }

  Node size() const override { return rows_.size(); }
  const Vector& operator[](Node node) const override { return *reinterpret_cast<const Vector*>(rows_[node]); }
  void prefetch_all(std::span<const Node> nodes) const override;
  bool is_regular(Node /*node*/) const override { return true; }
  bool has_twin(Node node, std::span<const Node> others) const override;
  // Both give the very distance that replies report: 0 for the same direction, and 2 for the opposite.
  void estimate(const vectors::Point& probe, std::span<const Node> nodes, float* distances) const override;
  void measure_spacings(const vectors::Point& probe, std::span<const Node> nodes,
                        float* distances) const override {
    estimate(probe, nodes, distances);
  }
  float noise(const vectors::Point& /*probe*/, Node /*node*/, float /*distance*/) const override { return 0; }

 private:
  size_t code_bytes() const;
  size_t padded_code_bytes() const;
  void measure_batch(const Vector& probe, std::span<const Node> nodes, float* distances) const;

  Quantisation quantisation_;
  uint32_t dimension_;
  vectors::CodeKernel kernel_;
  vectors::Rows rows_;
};

}  // namespace rk::vector_set
