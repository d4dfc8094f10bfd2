// Estimates how many distinct elements were added. A HyperLogLog is a String in Redis's format, so the two
// servers read each other's, and reach the same bytes and estimates from the same commands:
//
//   "HYLL"  form:1  unused:3  cached estimate:8, whose top bit marks it stale  16,384 registers
//
// Dense registers take six bits each; sparse ones are run-length coded. A client can put any bytes in a
// string, so these functions trust none, and change nothing when they fail.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "redkite/base/status.hpp"
#include "types/string/string.hpp"

namespace rk::hyperloglog {

inline constexpr Error kNotHyperLogLog{"WRONGTYPE Key is not a valid HyperLogLog string value."};
inline constexpr Error kCorrupt{"INVALIDOBJ Corrupted HLL object detected"};

inline constexpr size_t kRegisterCount = 16384;

// In the dense form.
using Registers = std::array<char, kRegisterCount * 6 / 8>;
// How many registers hold each rank.
using Histogram = std::array<uint32_t, 64>;

// Creates the value if need be. A sparse one turns dense rather than grow past `max_sparse_bytes`. Returns
// whether anything changed.
Result<bool> add(String& value, std::span<const std::string_view> elements, size_t max_sparse_bytes);

// Nothing if the estimate is stale. The value must exist.
Result<std::optional<uint64_t>> cached_estimate(const String& value);
Result<uint64_t> refresh_estimate(String& value);

// Keeps the registers and the cached estimate. The value must exist.
Status make_dense(String& value);

class Union {
 public:
  // An absent value adds nothing.
  Status merge(const String& value);
  uint64_t estimate() const;
  // `value` must have been merged.
  void store(String& value, size_t max_sparse_bytes) const;

 private:
  alignas(64) Registers registers_{};
  Histogram histogram_{kRegisterCount};  // Kept up only until a dense value is merged.
  bool any_dense_ = false;
};

}  // namespace rk::hyperloglog
