#include "types/vector_index/sketches.hpp"

#include <algorithm>
#include <cstring>

#include "redkite/base/bytes.hpp"

namespace rk::vectors {
namespace {

constexpr size_t kNodesForCentre = 63;
constexpr size_t kCacheLineBytes = 64;
constexpr size_t kMostBytesPrefetched = 1024;
// Between these, floats can hold sums of squares.
constexpr float kLargestRegular = 1e15F;
constexpr float kSmallestStep = 1e-17F;
constexpr float kLeastError = 1e-12F;
// A gap is a difference of squared lengths, whose rounding does as much harm as an error of this share.
constexpr float kCancellation = 1e-3F;
constexpr float kFloatPrecision = 0x1p-22F;
// More than rounding can do, so the length has overflowed or vanished.
constexpr float kMostLengthError = 0.05F;

const float* floats_of(const Sketch& sketch) { return reinterpret_cast<const float*>(&sketch + 1); }
const Sketch& sketch_before(const int8_t* code) { return reinterpret_cast<const Sketch*>(code)[-1]; }
float squared(float number) { return number * number; }

}  // namespace

struct Sketches::Batch {
  const Sketch& operator[](size_t index) const { return sketch_before(codes[index]); }

  size_t size;
  const int8_t* codes[kBatch];
};

Sketches::Sketches(Space space)
    : space_(space),
      code_bytes_(keeps_floats() ? space.dimension * sizeof(float) : padded(space.dimension, kCodeStep)),
      rounding_(static_cast<float>(padded(space.dimension, kNumberStep)) / kNumberStep * kFloatPrecision +
                kNumberStep * kFloatPrecision),
      rows_(sizeof(Sketch) + code_bytes_),
      centre_(padded(space.dimension, kNumberStep)),
      offset_(centre_.size()),
      probe_(rows_.row_bytes() / sizeof(float)) {}

size_t Sketches::memory_bytes() const {
  return rows_.memory_bytes() + (centre_.size() + offset_.size() + probe_.size()) * sizeof(float);
}

void Sketches::prefetch(Node node) const {
  const char* row = rows_[node];
  const size_t bytes = std::min(rows_.row_bytes(), kMostBytesPrefetched);
  for (size_t at = 0; at < bytes; at += kCacheLineBytes) prefetch_line(row + at);
  prefetch_line(row + bytes - 1);
}

void Sketches::append(std::span<const float> vector) {
  draw(vector, *new (rows_.append()) Sketch);
  if (!has_centre_ && !keeps_floats() && size() == kNodesForCentre) choose_centre();
}

const Sketch& Sketches::make_probe(std::span<const float> vector) {
  Sketch& probe = *new (probe_.data()) Sketch;
  draw(vector, probe);
  return probe;
}

void Sketches::remove(Node node) {
  rows_.remove(node);
  if (size() > 0) return;
  std::ranges::fill(centre_, 0);
  centre_length_ = length_error_ = 0;
  has_centre_ = false;
}

void Sketches::draw(std::span<const float> vector, Sketch& sketch) {
  std::memset(reinterpret_cast<char*>(&sketch + 1), 0, code_bytes_);
  const float largest = largest_size(vector.data(), space_.dimension);
  if (std::isnan(largest)) {
    sketch = {.length = INFINITY};  // Farther than everything.
    return;
  }
  const float square = sum_of_products(vector.data(), vector.data(), space_.dimension);
  const float length_error = space_.metric == Metric::kCosine ? std::abs(1 - square) : 0;
  if (largest > kLargestRegular || length_error > kMostLengthError) {
    sketch = {.error = INFINITY};  // It may be anywhere.
    return;
  }
  length_error_ = std::max(length_error_, length_error);
  sketch = {.error = std::sqrt(square) * kFloatPrecision + kLeastError};
  if (keeps_floats()) {
    sketch.length = std::sqrt(square);
    sketch.share = 0.5F;
    std::memcpy(reinterpret_cast<char*>(&sketch + 1), vector.data(), code_bytes_);
    return;
  }
  for (size_t i = 0; i < space_.dimension; ++i) offset_[i] = vector[i] - centre_[i];
  draw_code(sketch);
}

// Makes the sketch stand for offset_, and adds to its error.
void Sketches::draw_code(Sketch& sketch) {
  // With offsets u and v from the centre c, 1 - (c + u).(c + v) is two such shares less u.v.
  sketch.share =
      (1 - squared(centre_length_)) / 2 - sum_of_products(centre_.data(), offset_.data(), space_.dimension);
  sketch.step = std::max(largest_size(offset_.data(), space_.dimension) / INT8_MAX, kSmallestStep);
  auto* code = reinterpret_cast<int8_t*>(&sketch + 1);
  quantise(offset_.data(), space_.dimension, sketch.step, code);

  const int8_t* const codes[kCodesAtOnce] = {code, code, code, code};
  int32_t squares[kCodesAtOnce];
  kernel_(code, codes, kCodesAtOnce, code_bytes_, squares);
  sketch.length = static_cast<float>(std::sqrt(squares[0]) * sketch.step);
  const float missed = std::sqrt(sum_of_products(offset_.data(), offset_.data(), space_.dimension));
  sketch.error += missed * (1 + rounding_) + sketch.length * kCancellation;
}

// The median, which a few strange vectors cannot move. The first vectors are then drawn again from their own
// sketches, and so keep both errors.
void Sketches::choose_centre() {
  has_centre_ = true;
  std::vector<Sketch*> regular;
  for (Node node = 0; node < size(); ++node) {
    if ((*this)[node].is_regular()) regular.push_back(reinterpret_cast<Sketch*>(rows_[node]));
  }
  if (regular.empty()) return;
  const auto element = [](const Sketch* sketch, size_t i) { return sketch->step * sketch->code()[i]; };
  std::vector<float> column(regular.size());
  for (size_t i = 0; i < space_.dimension; ++i) {
    for (size_t row = 0; row < regular.size(); ++row) column[row] = element(regular[row], i);
    std::ranges::nth_element(column, column.begin() + column.size() / 2);
    centre_[i] = column[column.size() / 2];
  }
  centre_length_ = static_cast<float>(std::sqrt(sum_of_squares(centre_.data(), space_.dimension)));
  for (Sketch* sketch : regular) {
    for (size_t i = 0; i < space_.dimension; ++i) offset_[i] = element(sketch, i) - centre_[i];
    draw_code(*sketch);
  }
}

void Sketches::load(std::span<const Node> nodes, Batch& batch) const {
  RK_DCHECK(nodes.size() <= kBatch);
  batch.size = nodes.size();
  size_t i = 0;
  for (; i < nodes.size(); ++i) batch.codes[i] = (*this)[nodes[i]].code();
  for (; i % kCodesAtOnce != 0; ++i) batch.codes[i] = batch.codes[i - 1];
}

void Sketches::measure_gaps(const Sketch& probe, std::span<const Node> nodes, float* gaps) const {
  Batch batch;
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    load(nodes.subspan(first, std::min(kBatch, nodes.size() - first)), batch);
    measure_gaps(probe, batch, gaps + first);
  }
}

void Sketches::estimate(const Sketch& probe, std::span<const Node> nodes, float* estimates) const {
  Batch batch;
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    load(nodes.subspan(first, std::min(kBatch, nodes.size() - first)), batch);
    estimate(probe, batch, estimates + first);
  }
}

void Sketches::measure_gaps(const Sketch& probe, const Batch& batch, float* __restrict gaps) const {
  if (keeps_floats()) {
    for (size_t i = 0; i < batch.size; ++i) {
      const float gap = sum_of_squared_gaps(floats_of(probe), floats_of(batch[i]), space_.dimension);
      gaps[i] = batch[i].length < INFINITY ? gap : INFINITY;
    }
    return;
  }
  int32_t products[kBatch];
  kernel_(probe.code(), batch.codes, padded(batch.size, kCodesAtOnce), code_bytes_, products);
  const float probe_square = squared(probe.length);
  const float twice_step = 2 * probe.step;
  for (size_t i = 0; i < batch.size; ++i) {
    const Sketch& sketch = batch[i];
    gaps[i] =
        probe_square + squared(sketch.length) - twice_step * sketch.step * static_cast<float>(products[i]);
  }
}

void Sketches::estimate(const Sketch& probe, const Batch& batch, float* __restrict estimates) const {
  if (space_.metric != Metric::kInnerProduct) return measure_gaps(probe, batch, estimates);
  if (keeps_floats()) {
    for (size_t i = 0; i < batch.size; ++i) {
      estimates[i] = 1 - sum_of_products(floats_of(probe), floats_of(batch[i]), space_.dimension);
    }
    return;
  }
  int32_t products[kBatch];
  kernel_(probe.code(), batch.codes, padded(batch.size, kCodesAtOnce), code_bytes_, products);
  for (size_t i = 0; i < batch.size; ++i) {
    const Sketch& sketch = batch[i];
    estimates[i] = probe.share + sketch.share - probe.step * sketch.step * static_cast<float>(products[i]);
  }
}

// How far an estimate can be from the one that perfect sketches would give, by the triangle inequality or by
// Cauchy's. It may be NaN for an irregular sketch.
float Sketches::most_error(const Sketch& probe, const Sketch& sketch, float estimate) const {
  if (space_.metric != Metric::kInnerProduct) {
    const float error = probe.error + sketch.error;
    return (2 * std::sqrt(std::max(estimate, 0.0F)) + error) * error;
  }
  // The first sketches' shares were computed from offsets that already had an error.
  const float probe_reach = centre_length_ + probe.length + probe.error;
  return probe.error * sketch.length + probe_reach * sketch.error +
         rounding_ * (1 + probe_reach * (centre_length_ + sketch.length));
}

Bounds Sketches::bounds(const Sketch& probe, const Sketch& sketch, float estimate) const {
  if (space_.metric == Metric::kInnerProduct) {
    const double error = most_error(probe, sketch, estimate);
    if (!(error < INFINITY)) return {-INFINITY, INFINITY};
    return {estimate - error, estimate + error};
  }
  const double error = probe.error + sketch.error;
  if (error == INFINITY) return {-INFINITY, INFINITY};
  const double apart = std::sqrt(std::max(estimate, 0.0F));
  const double least = std::pow(std::max(apart - error, 0.0), 2) / (1 + rounding_);
  const double most = std::pow(apart + error, 2) * (1 + rounding_);
  if (space_.metric == Metric::kL2) return {least, most};
  return {least / 2 - length_error_ - rounding_, most / 2 + length_error_ + rounding_};
}

size_t Sketches::sieve(const Sketch& probe, std::span<const Node> nodes, double limit,
                       Survivor* survivors) const {
  Batch batch;
  load(nodes, batch);
  float estimates[kBatch];
  estimate(probe, batch, estimates);
  size_t count = 0;
  const auto keep_unless = [&](auto is_too_far) {
    for (size_t i = 0; i < batch.size; ++i) {
      if (is_too_far(batch[i], estimates[i])) [[likely]] {
        continue;
      }
      survivors[count++] = {nodes[i], bounds(probe, batch[i], estimates[i])};
    }
  };
  if (space_.metric == Metric::kInnerProduct) {
    keep_unless([&](const Sketch& sketch, float estimate) {
      return estimate - most_error(probe, sketch, estimate) > limit;
    });
    return count;
  }
  // The lower bound turned round, so that a node needs no square root.
  const double gap = space_.metric == Metric::kL2 ? limit : 2 * (limit + length_error_ + rounding_);
  const auto reach = static_cast<float>(std::sqrt(std::max(gap, 0.0) * (1 + rounding_)) + probe.error);
  keep_unless([&](const Sketch& sketch, float estimate) { return estimate > squared(reach + sketch.error); });
  return count;
}

float Sketches::noise(const Sketch& probe, Node node, float estimate) const {
  // An error points in no particular direction, so little of it lies along the line between two vectors.
  constexpr float kDeviations = 2;
  const float error = most_error(probe, (*this)[node], estimate);
  return keeps_floats()
             ? error
             : error * kDeviations / std::sqrt(static_cast<float>(space_.dimension)) + 2 * length_error_;
}

float Sketches::estimate_for(double distance) const {
  return static_cast<float>(space_.metric == Metric::kCosine ? 2 * distance : distance);
}

}  // namespace rk::vectors
