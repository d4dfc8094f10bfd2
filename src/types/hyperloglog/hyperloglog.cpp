#include "types/hyperloglog/hyperloglog.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "types/common/murmur.hpp"
#include "types/hyperloglog/registers.hpp"

namespace rk::hyperloglog {
namespace {

constexpr std::string_view kMagic = "HYLL";
constexpr size_t kFormAt = 4;
constexpr size_t kEstimateAt = 8;
constexpr size_t kHeaderBytes = 16;
constexpr uint64_t kStale = uint64_t{1} << 63;

enum Form : uint8_t { kDense, kSparse };

constexpr unsigned kIndexBits = std::countr_zero(kRegisterCount);
constexpr unsigned kRankBits = 64 - kIndexBits;

// An absent value has the form that it would be created in.
Result<Form> form_of(const String& value) {
  if (!value.exists()) return kSparse;
  const std::string_view bytes = value.view();
  if (bytes.size() < kHeaderBytes || !bytes.starts_with(kMagic)) return kNotHyperLogLog;
  if (bytes[kFormAt] == kSparse) return kSparse;
  if (bytes[kFormAt] == kDense && bytes.size() == kHeaderBytes + dense::kBytes) return kDense;
  return kNotHyperLogLog;
}

std::string_view body_of(const String& value) {
  return value.exists() ? value.view().substr(kHeaderBytes) : sparse::kAllZero;
}

void mark_stale(char* header) { store(header + kEstimateAt, load<uint64_t>(header + kEstimateAt) | kStale); }

// Gives the value a body of another form or size, for the caller to fill.
char* rewrite(String& value, Form form, size_t body_bytes) {
  char header[kHeaderBytes]{};
  (value.exists() ? value.view() : kMagic).copy(header, kHeaderBytes);
  header[kFormAt] = static_cast<char>(form);
  mark_stale(header);
  const size_t size = kHeaderBytes + body_bytes;
  if (value.size() > size) value.assign("");
  return std::ranges::copy(header, value.modify(size).data()).out;
}

constexpr uint64_t kHashSeed = 0xadc83b19;  // The format fixes it.

struct Observation {
  explicit Observation(std::string_view element) {
    const uint64_t hash = murmur64(element, kHashSeed);
    index = hash % kRegisterCount;
    rank = std::countr_zero(hash >> kIndexBits | uint64_t{1} << kRankBits) + 1;
  }

  size_t index;
  uint8_t rank;
};

bool add_to_dense(String& value, std::span<const std::string_view> elements) {
  bool changed = false;
  for (const std::string_view element : elements) {
    const Observation seen(element);
    if (dense::get(value.view().data() + kHeaderBytes, seen.index) >= seen.rank) continue;
    char* header = value.modify().data();
    dense::set(header + kHeaderBytes, seen.index, seen.rank);
    mark_stale(header);
    changed = true;
  }
  return changed;
}

// Sparse codes are edited in a copy, which is stored only if all goes well.
std::string& draft_of(const String& value) {
  static std::string draft;
  return draft.assign(body_of(value));
}

void store_sparse(String& value, std::string_view codes) {
  codes.copy(rewrite(value, kSparse, codes.size()), codes.size());
}

size_t max_body_bytes(size_t max_sparse_bytes) {
  return std::max(max_sparse_bytes, kHeaderBytes) - kHeaderBytes;
}

// The series that correct for empty and for saturated registers in Otmar Ertl's "New cardinality estimation
// algorithms for HyperLogLog sketches" (2017). Each is summed until it stops changing.
double sigma(double x) {
  if (x == 1) return INFINITY;
  double sum = x;
  for (double weight = 1, before = -1; sum != before; weight *= 2) {
    before = sum;
    x *= x;
    sum += x * weight;
  }
  return sum;
}

double tau(double x) {
  if (x == 0 || x == 1) return 0;
  double sum = 1 - x;
  for (double weight = 0.5, before = -1; sum != before; weight /= 2) {
    before = sum;
    x = std::sqrt(x);
    sum -= (1 - x) * (1 - x) * weight;
  }
  return sum / 3;
}

void store_dense(String& value, const Registers& registers) {
  std::ranges::copy(registers, rewrite(value, kDense, dense::kBytes));
}

// Brings sound codes up to `wanted`. Returns false if they would need the dense form.
bool raise_codes(std::string& codes, const Registers& wanted, size_t max_bytes) {
  constexpr size_t kComparedAtOnce = 64;
  Registers held{};
  Histogram unused{};
  sparse::merge_into(held, unused, codes);
  for (size_t first = 0; first < kRegisterCount; first += kComparedAtOnce) {
    if (std::memcmp(&held[first * 6 / 8], &wanted[first * 6 / 8], kComparedAtOnce * 6 / 8) == 0) continue;
    for (size_t index = first; index < first + kComparedAtOnce; ++index) {
      const uint8_t rank = dense::get(wanted.data(), index);
      if (rank == dense::get(held.data(), index)) continue;
      if (sparse::raise(codes, index, rank, max_bytes) != sparse::Outcome::kRaised) return false;
    }
  }
  return true;
}

}  // namespace

Result<bool> add(String& value, std::span<const std::string_view> elements, size_t max_sparse_bytes) {
  if (RK_TRY(form_of(value)) == kDense) return add_to_dense(value, elements);
  std::string& codes = draft_of(value);
  bool changed = !value.exists();
  for (; !elements.empty(); elements = elements.subspan(1)) {
    const Observation seen(elements.front());
    const auto outcome = sparse::raise(codes, seen.index, seen.rank, max_body_bytes(max_sparse_bytes));
    if (outcome == sparse::Outcome::kCorrupt) return kCorrupt;
    if (outcome == sparse::Outcome::kNeedsDense) {
      Registers registers{};
      Histogram unused{};
      if (!sparse::merge_into(registers, unused, codes)) return kCorrupt;
      store_dense(value, registers);
      add_to_dense(value, elements);
      return true;
    }
    changed |= outcome == sparse::Outcome::kRaised;
  }
  if (changed) store_sparse(value, codes);
  return changed;
}

Result<std::optional<uint64_t>> cached_estimate(const String& value) {
  RK_CHECK(value.exists());
  RK_TRY(form_of(value));
  const auto cached = load<uint64_t>(value.view().data() + kEstimateAt);
  return (cached & kStale) == 0 ? std::optional(cached) : std::nullopt;
}

Result<uint64_t> refresh_estimate(String& value) {
  Union alone;
  RK_TRY(alone.merge(value));
  const uint64_t estimate = alone.estimate();
  store(value.modify().data() + kEstimateAt, estimate);
  return estimate;
}

Status make_dense(String& value) {
  if (RK_TRY(form_of(value)) == kDense) return kOk;
  Registers registers{};
  Histogram unused{};
  if (!sparse::merge_into(registers, unused, body_of(value))) return kCorrupt;
  const auto cached = load<uint64_t>(value.view().data() + kEstimateAt);
  store_dense(value, registers);
  store(value.modify().data() + kEstimateAt, cached);
  return kOk;
}

Status Union::merge(const String& value) {
  if (RK_TRY(form_of(value)) == kSparse) {
    return sparse::merge_into(registers_, histogram_, body_of(value)) ? Status(kOk) : kCorrupt;
  }
  if (!any_dense_ && histogram_[0] == kRegisterCount) {
    body_of(value).copy(registers_.data(), dense::kBytes);
  } else {
    dense::merge_into(registers_, body_of(value).data());
  }
  any_dense_ = true;
  return kOk;
}

uint64_t Union::estimate() const {
  constexpr double kCount = kRegisterCount;
  constexpr double kAlpha = 0.5 / std::numbers::ln2;
  const Histogram histogram = any_dense_ ? dense::histogram_of(registers_) : histogram_;
  double z = kCount * tau((kCount - histogram[kRankBits + 1]) / kCount);
  for (size_t rank = kRankBits; rank > 0; --rank) z = (z + histogram[rank]) / 2;
  z += kCount * sigma(histogram[0] / kCount);
  return std::llround(kAlpha * kCount * kCount / z);
}

void Union::store(String& value, size_t max_sparse_bytes) const {
  if (!any_dense_) {
    std::string& codes = draft_of(value);
    const memory::ScratchScope scratch(codes);
    if (raise_codes(codes, registers_, max_body_bytes(max_sparse_bytes))) return store_sparse(value, codes);
  }
  store_dense(value, registers_);
}

}  // namespace rk::hyperloglog
