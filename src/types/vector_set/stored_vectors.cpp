// Each sum and product here is in the order that gives Redis's bits, so that a replica of either kind stores
// what its primary does.

#include "types/vector_set/stored_vectors.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "redkite/base/bytes.hpp"

namespace rk::vector_set {
namespace {

constexpr size_t kBatch = 64;
constexpr size_t kWordBits = 64;
constexpr float kLargestByte = INT8_MAX;

vectors::CodeKernel kernel_for(Quantisation quantisation) {
  static const vectors::CodeKernel fastest = vectors::code_kernels().front();
  return quantisation == Quantisation::kBinary ? vectors::count_differing_bits : fastest;
}

const Vector& vector_before(const int8_t* code) { return reinterpret_cast<const Vector*>(code)[-1]; }
const float* floats_of(const int8_t* code) { return reinterpret_cast<const float*>(code); }

// Rounding can take a cosine past its bounds, and a vector with an infinity has NaN for one.
float distance_for(float cosine) { return 1 - std::min(std::max(-1.0F, cosine), 1.0F); }

// Gives the length that they had. A zero vector stays as it is, and counts as having length 1.
float scale_to_unit_length(std::vector<float>& numbers) {
  float square = 0;
  const auto term = [&](size_t i) { return numbers[i] * numbers[i]; };
  const size_t in_fours = numbers.size() / 4 * 4;
  for (size_t i = 0; i < in_fours; i += 4) square += term(i) + term(i + 1) + term(i + 2) + term(i + 3);
  for (size_t i = in_fours; i < numbers.size(); ++i) square += term(i);
  if (square == 0) return 1;
  const float length = std::sqrt(square);
  vectors::divide_all(numbers.data(), numbers.size(), length);
  return length;
}

}  // namespace

LooseVector::LooseVector(size_t row_bytes, float length, float range) : row_(row_bytes / sizeof(float)) {
  new (row_.data()) Vector{.length = length, .range = range};
}

StoredVectors::StoredVectors(Quantisation quantisation, uint32_t dimension)
    : quantisation_(quantisation),
      dimension_(dimension),
      kernel_(kernel_for(quantisation)),
      rows_(sizeof(Vector) + padded_code_bytes()) {}

size_t StoredVectors::code_bytes() const {
  if (quantisation_ == Quantisation::kBinary) return vectors::padded(dimension_, kWordBits) / 8;
  return quantisation_ == Quantisation::kInt8 ? dimension_ : dimension_ * sizeof(float);
}

size_t StoredVectors::padded_code_bytes() const {
  if (quantisation_ == Quantisation::kBinary) return code_bytes();
  if (quantisation_ == Quantisation::kInt8) return vectors::padded(dimension_, vectors::kCodeStep);
  return vectors::padded(dimension_, vectors::kNumberStep) * sizeof(float);
}

LooseVector StoredVectors::encode(std::vector<float> numbers) const {
  RK_CHECK(numbers.size() == dimension_);
  const float length = scale_to_unit_length(numbers);
  // Where there is a NaN, any other element has become zero or NaN too.
  const float largest =
      quantisation_ == Quantisation::kInt8 ? vectors::largest_size(numbers.data(), dimension_) : 0;
  const float range = std::isnan(largest) ? 0 : largest;
  LooseVector vector(rows_.row_bytes(), length, range);
  char* const code = vector.code();
  if (quantisation_ == Quantisation::kNone) {
    std::memcpy(code, numbers.data(), code_bytes());
  } else if (quantisation_ == Quantisation::kBinary) {
    for (size_t i = 0; i < numbers.size(); ++i)
      code[i / 8] = static_cast<char>(code[i / 8] | (numbers[i] > 0 ? 1 : 0) << i % 8);
  } else if (const float scale = kLargestByte / range; std::isfinite(scale)) {
    // As std::round, which would be a call for each element. A float plus a half is exact in a double.
    std::ranges::transform(numbers, code, [scale](float number) {
      const double scaled = number * scale;
      return static_cast<char>(static_cast<int32_t>(scaled + std::copysign(0.5, scaled)));
    });
  }
  return vector;
}

std::vector<float> StoredVectors::decode(const Vector& vector) const {
  std::vector<float> numbers(dimension_);
  const int8_t* const code = vector.code();
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (quantisation_ == Quantisation::kBinary) {
      numbers[i] = (code[i / 8] >> i % 8 & 1) != 0 ? 1 : -1;
    } else if (quantisation_ == Quantisation::kInt8) {
      numbers[i] = static_cast<float>(code[i]) * vector.range / kLargestByte * vector.length;
    } else {
      numbers[i] = floats_of(code)[i] * vector.length;
    }
  }
  return numbers;
}

std::string_view StoredVectors::bytes_of(const Vector& vector) const {
  return {reinterpret_cast<const char*>(vector.code()), code_bytes()};
}

bool StoredVectors::is_code(std::string_view bytes) const {
  if (bytes.size() != code_bytes()) return false;
  if (quantisation_ == Quantisation::kInt8) return bytes.find(char{INT8_MIN}) == std::string_view::npos;
  if (quantisation_ == Quantisation::kNone || dimension_ % kWordBits == 0) return true;
  return load<uint64_t>(bytes.data() + bytes.size() - sizeof(uint64_t)) >> dimension_ % kWordBits == 0;
}

LooseVector StoredVectors::from_bytes(std::string_view bytes, float length, float range) const {
  RK_DCHECK(is_code(bytes));
  LooseVector vector(rows_.row_bytes(), length, range);
  bytes.copy(vector.code(), bytes.size());
  return vector;
}

bool StoredVectors::holds(Node node, const Vector& vector) const {
  return std::memcmp(rows_[node], reinterpret_cast<const char*>(&vector), rows_.row_bytes()) == 0;
}

void StoredVectors::append(const Vector& vector) { std::memcpy(rows_.append(), &vector, rows_.row_bytes()); }

void StoredVectors::prefetch_all(std::span<const Node> nodes) const {
  for (const Node node : nodes) rows_.prefetch(node);
}

bool StoredVectors::has_twin(Node node, std::span<const Node> others) const {
  const std::string_view code = bytes_of((*this)[node]);
  return std::ranges::any_of(others, [&](Node other) { return bytes_of((*this)[other]) == code; });
}

void StoredVectors::estimate(const vectors::Point& probe, std::span<const Node> nodes,
                             float* distances) const {
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    measure_batch(static_cast<const Vector&>(probe),
                  nodes.subspan(first, std::min(kBatch, nodes.size() - first)), distances + first);
  }
}

void StoredVectors::measure_batch(const Vector& probe, std::span<const Node> nodes, float* distances) const {
  const size_t count = nodes.size();
  const size_t padded_count = vectors::padded(count, vectors::kCodesAtOnce);
  RK_CHECK(padded_count > 0);
  const auto code_at = [&](size_t i) { return (*this)[nodes[std::min(i, count - 1)]].code(); };
  if (quantisation_ == Quantisation::kNone) {
    const float* rows[kBatch];
    for (size_t i = 0; i < padded_count; ++i) rows[i] = floats_of(code_at(i));
    float cosines[kBatch];
    vectors::sums_of_products(floats_of(probe.code()), rows, padded_count, dimension_, cosines);
    std::transform(cosines, cosines + count, distances, distance_for);
    return;
  }
  const int8_t* codes[kBatch];
  for (size_t i = 0; i < padded_count; ++i) codes[i] = code_at(i);
  int32_t sums[kBatch];
  kernel_(probe.code(), codes, padded_count, rows_.row_bytes() - sizeof(Vector), sums);
  if (quantisation_ == Quantisation::kBinary) {
    for (size_t i = 0; i < count; ++i)
      distances[i] = static_cast<float>(sums[i]) * 2 / static_cast<float>(dimension_);
    return;
  }
  const float probe_step = probe.range / kLargestByte;
  for (size_t i = 0; i < count; ++i) {
    const float step = vector_before(codes[i]).range / kLargestByte;
    distances[i] = distance_for(static_cast<float>(sums[i]) * (probe_step * step));
  }
}

}  // namespace rk::vector_set
