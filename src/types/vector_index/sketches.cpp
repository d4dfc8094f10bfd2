#include "types/vector_index/sketches.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cstring>
#include <functional>

#include "redkite/base/bytes.hpp"

namespace rk::vectors {
namespace {

constexpr size_t kNodesForCentre = 63;
// Between these, floats can hold sums of squares.
constexpr float kLargestRegular = 1e15F;
constexpr float kSmallestStep = 1e-17F;
constexpr float kLeastError = 1e-12F;
// A gap is a difference of squared lengths, whose rounding does as much harm as an error of this share.
constexpr float kCancellation = 1e-3F;
constexpr float kFloatPrecision = 0x1p-22F;
// More than rounding can do, so the length has overflowed or vanished.
constexpr float kMostLengthError = 0.05F;
constexpr float kDeviations = 2;

using Floats [[gnu::vector_size(16)]] = float;
using Integers [[gnu::vector_size(16)]] = int32_t;

Floats as_floats(const int32_t* four) { return __builtin_convertvector(load<Integers>(four), Floats); }

// The sketches of four codes, field by field.
struct FourSketches {
  static_assert(kCodesAtOnce == 4 && sizeof(Sketch) == sizeof(Floats));

  explicit FourSketches(const int8_t* const* codes) {
    const auto sketch = [&](size_t i) { return load<Floats>(codes[i] - sizeof(Sketch)); };
    const Floats first_fronts = __builtin_shufflevector(sketch(0), sketch(1), 0, 4, 1, 5);
    const Floats first_backs = __builtin_shufflevector(sketch(0), sketch(1), 2, 6, 3, 7);
    const Floats last_fronts = __builtin_shufflevector(sketch(2), sketch(3), 0, 4, 1, 5);
    const Floats last_backs = __builtin_shufflevector(sketch(2), sketch(3), 2, 6, 3, 7);
    step = __builtin_shufflevector(first_fronts, last_fronts, 0, 1, 4, 5);
    length = __builtin_shufflevector(first_fronts, last_fronts, 2, 3, 6, 7);
    error = __builtin_shufflevector(first_backs, last_backs, 0, 1, 4, 5);
    share = __builtin_shufflevector(first_backs, last_backs, 2, 3, 6, 7);
  }

  Floats step;
  Floats length;
  Floats error;
  Floats share;
};

// For sketches that are floats, where a call to a kernel would cost more than the work.
template <class Term>
float short_sum(const Sketch& a, const Sketch& b, size_t bytes, Term term) {
  Floats sums{};
  for (size_t at = 0; at < bytes; at += sizeof sums)
    sums += term(load<Floats>(a.code() + at), load<Floats>(b.code() + at));
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

const Sketch& sketch_before(const int8_t* code) { return reinterpret_cast<const Sketch*>(code)[-1]; }
template <class Number>
Number squared(Number number) {
  return number * number;
}

}  // namespace

struct Sketches::Batch {
  const Sketch& operator[](size_t index) const { return sketch_before(codes[index]); }
  void pad() {
    for (size_t i = size; i % kCodesAtOnce != 0; ++i) codes[i] = codes[i - 1];
  }

  size_t size;
  const int8_t* codes[kBatch];
};

Sketches::Sketches(Space space)
    : space_(space),
      code_bytes_(keeps_floats() ? padded(space.dimension * sizeof(float), sizeof(Floats))
                                 : padded(space.dimension, kCodeStep)),
      rounding_(static_cast<float>(padded(space.dimension, kNumberStep)) / kNumberStep * kFloatPrecision +
                kNumberStep * kFloatPrecision),
      likely_share_(keeps_floats() ? 1 : kDeviations / std::sqrt(static_cast<float>(space.dimension))),
      rows_(sizeof(Sketch) + code_bytes_),
      centre_(padded(space.dimension, kNumberStep)),
      offset_(centre_.size()),
      probe_(rows_.row_bytes() / sizeof(float)) {}

size_t Sketches::memory_bytes() const {
  return rows_.memory_bytes() + (centre_.size() + offset_.size() + probe_.size()) * sizeof(float);
}

void Sketches::prefetch_all(std::span<const Node> nodes) const {
  for (const Node node : nodes) prefetch(node);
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

void Sketches::remove(Node node) { rows_.remove(node); }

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

    std::memcpy(reinterpret_cast<char*>(&sketch + 1), vector.data(), code_bytes_);
    return;
  }
  for (size_t i = 0; i < space_.dimension; ++i) offset_[i] = vector[i] - centre_[i];
  draw_code(sketch);
}

// Makes the sketch stand for offset_, and adds to its error.
void Sketches::draw_code(Sketch& sketch) {
  // With offsets u and v from the centre c, (c + u).(c + v) is u.v and two such shares.
  sketch.share =
      squared(centre_length_) / 2 + sum_of_products(centre_.data(), offset_.data(), space_.dimension);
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
  for (size_t i = 0; i < nodes.size(); ++i) batch.codes[i] = (*this)[nodes[i]].code();
  batch.pad();
}

bool Sketches::has_twin(Node node, std::span<const Node> others) const {
  const Sketch& sketch = (*this)[node];
  return std::ranges::any_of(others, [&](Node other) {
    return sketch.length == (*this)[other].length &&
           std::memcmp(rows_[node], rows_[other], rows_.row_bytes()) == 0;
  });
}

void Sketches::measure_spacings(const Point& point, std::span<const Node> nodes, float* spacings) const {
  const auto& probe = static_cast<const Sketch&>(point);
  const auto whole_square = [](const Sketch& sketch) {
    return std::max(squared(sketch.length) + 2 * sketch.share, squared(sketch.error));
  };
  Batch batch;
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    load(nodes.subspan(first, std::min(kBatch, nodes.size() - first)), batch);
    float* const gaps = spacings + first;
    measure_gaps(probe, batch, gaps);
    if (space_.metric != Metric::kInnerProduct) continue;
    const float probe_square = whole_square(probe);
    for (size_t i = 0; i < batch.size; ++i) {
      gaps[i] = std::clamp(gaps[i] / probe_square / whole_square(batch[i]), 0.0F, FLT_MAX);
    }
  }
}

void Sketches::estimate(const Point& probe, std::span<const Node> nodes, float* estimates) const {
  Batch batch;
  for (size_t first = 0; first < nodes.size(); first += kBatch) {
    load(nodes.subspan(first, std::min(kBatch, nodes.size() - first)), batch);
    estimate(static_cast<const Sketch&>(probe), batch, estimates + first);
  }
}

void Sketches::measure_gaps(const Sketch& probe, const Batch& batch, float* gaps) const {
  if (keeps_floats()) {
    for (size_t i = 0; i < batch.size; ++i) {
      const float gap =
          short_sum(probe, batch[i], code_bytes_, [](Floats a, Floats b) { return squared(a - b); });
      gaps[i] = batch[i].length < INFINITY ? gap : INFINITY;
    }
    return;
  }
  int32_t products[kBatch];
  kernel_(probe.code(), batch.codes, padded(batch.size, kCodesAtOnce), code_bytes_, products);
  const float probe_square = squared(probe.length);
  const float twice_step = 2 * probe.step;
  for (size_t i = 0; i < batch.size; i += kCodesAtOnce) {
    const FourSketches four(batch.codes + i);
    store(gaps + i, probe_square + squared(four.length) - twice_step * four.step * as_floats(products + i));
  }
}

void Sketches::estimate(const Sketch& probe, const Batch& batch, float* estimates) const {
  if (space_.metric != Metric::kInnerProduct) return measure_gaps(probe, batch, estimates);
  if (keeps_floats()) {
    for (size_t i = 0; i < batch.size; ++i) {
      estimates[i] = 1 - short_sum(probe, batch[i], code_bytes_, std::multiplies());
    }
    return;
  }
  int32_t products[kBatch];
  kernel_(probe.code(), batch.codes, padded(batch.size, kCodesAtOnce), code_bytes_, products);
  for (size_t i = 0; i < batch.size; i += kCodesAtOnce) {
    const FourSketches four(batch.codes + i);
    store(estimates + i, 1 - (probe.share + four.share + probe.step * four.step * as_floats(products + i)));
  }
}

// By Cauchy's inequality. The centre's length is part of the reach because the first sketches' shares were
// computed from offsets that already had an error.
template <class Number>
Number Sketches::most_product_error(const Sketch& probe, Number length, Number error) const {
  const float reach = centre_length_ + probe.length + probe.error;
  return probe.error * length + reach * error + rounding_ * (1 + reach * (centre_length_ + length));
}

Bounds Sketches::bounds(const Sketch& probe, const Sketch& sketch, float estimate) const {
  if (space_.metric == Metric::kInnerProduct) {
    const double error = most_product_error(probe, sketch.length, sketch.error);
    if (!(error < INFINITY)) return {-INFINITY, INFINITY};
    return {estimate - error, estimate + error};
  }
  const double error = probe.error + sketch.error;
  if (error == INFINITY) return {-INFINITY, INFINITY};
  // By the triangle inequality.
  const double apart = std::sqrt(std::max(estimate, 0.0F));
  const double least = squared(std::max(apart - error, 0.0)) * (1 - rounding_);
  const double most = squared(apart + error) * (1 + rounding_);
  if (space_.metric == Metric::kL2) return {least, most};
  return {least / 2 - length_error_ - rounding_, most / 2 + length_error_ + rounding_};
}

size_t Sketches::sieve(const Sketch& probe, std::span<const Node> nodes, double limit,
                       Survivor* survivors) const {
  Batch batch;
  load(nodes, batch);
  const size_t count = sieve(probe, batch, limit, survivors);
  for (Survivor& survivor : std::span(survivors, count)) survivor.node = nodes[survivor.node];
  return count;
}

size_t Sketches::sieve_from(const Sketch& probe, Node first, double limit, Survivor* survivors) const {
  Batch batch;
  batch.size = std::min<size_t>(kBatch, size() - first);
  for (size_t i = 0; i < batch.size;) {
    const int8_t* code = (*this)[first + i].code();
    const size_t end = std::min(batch.size, i + rows_.adjacent_from(first + i));
    for (; i < end; ++i, code += rows_.row_bytes()) batch.codes[i] = code;
  }
  batch.pad();
  const size_t count = sieve(probe, batch, limit, survivors);
  for (Survivor& survivor : std::span(survivors, count)) survivor.node += first;
  return count;
}

// Numbers the survivors by their places in the batch.
size_t Sketches::sieve(const Sketch& probe, const Batch& batch, double limit, Survivor* survivors) const {
  float estimates[kBatch];
  std::fill(estimates + batch.size, estimates + padded(batch.size, kCodesAtOnce), INFINITY);
  estimate(probe, batch, estimates);
  size_t count = 0;
  const auto keep_up_to = [&](auto highest_estimates) {
    for (size_t first = 0; first < batch.size; first += kCodesAtOnce) {
      const Integers too_far =
          rk::load<Floats>(estimates + first) > highest_estimates(FourSketches(batch.codes + first));
      const auto halves = std::bit_cast<std::array<uint64_t, 2>>(too_far);
      if ((halves[0] & halves[1]) == UINT64_MAX) continue;
      for (Node i = first; i < std::min(first + kCodesAtOnce, batch.size); ++i) {
        if (too_far[i - first] == 0) survivors[count++] = {i, bounds(probe, batch[i], estimates[i])};
      }
    }
  };
  if (space_.metric == Metric::kInnerProduct) {
    keep_up_to([&](const FourSketches& four) {
      return static_cast<float>(limit) + most_product_error(probe, four.length, four.error);
    });
    return count;
  }
  // The lower bound turned round, so that a node needs no square root.
  const double gap = space_.metric == Metric::kL2 ? limit : 2 * (limit + length_error_ + rounding_);
  const auto reach = static_cast<float>(std::sqrt(std::max(gap, 0.0) * (1 + rounding_)) + probe.error);
  keep_up_to([&](const FourSketches& four) { return squared(reach + four.error); });
  return count;
}

float Sketches::noise(const Point& point, Node node, float estimate) const {
  const auto& probe = static_cast<const Sketch&>(point);
  const Sketch& sketch = (*this)[node];
  if (space_.metric == Metric::kInnerProduct) {
    return most_product_error(probe, sketch.length, sketch.error) * likely_share_;
  }
  const float error = probe.error + sketch.error;
  return (2 * std::sqrt(std::max(estimate, 0.0F)) + error) * error * likely_share_ + 2 * length_error_;
}

float Sketches::estimate_for(double distance) const {
  return static_cast<float>(space_.metric == Metric::kCosine ? 2 * distance : distance);
}

}  // namespace rk::vectors
