#include "types/json/text/precision.hpp"

#include <charconv>
#include <cmath>

#include "types/json/stored/packed.hpp"
#include "types/json/text/syntax.hpp"

namespace rk::json {
namespace {

double rounded(double number, const Precision& precision) {
  if (number == 0) return number;
  const int exponent = std::max(std::ilogb(number), 1 - precision.highest_exponent);
  const int shift = precision.significant_bits - 1 - exponent;
  return std::ldexp(std::nearbyint(std::ldexp(number, shift)), -shift);
}

template <class... Format>
double reread(Format... number_and_format) {
  char text[32];
  return finite_number({text, std::to_chars(text, std::end(text), number_and_format...).ptr}).value_or(0);
}

bool has_only_numbers(Value array) {
  for (Items items(array); items.next();) {
    if (!items.value().is_number()) return false;
  }
  return true;
}

Status append_narrowed(std::string& out, Value value, const Precision& precision) {
  const std::string_view packed = value.packed();
  if (!value.is_container()) {
    out += packed;
    return kOk;
  }
  const bool narrows = value.is(Kind::kArray) && has_only_numbers(value);
  out += packed.front();
  for (Items items(value); items.next();) {
    if (items.index() > 0) out += mark::kComma;
    if (!items.name().empty()) out.append(items.name()).append(1, mark::kColon);
    if (!narrows) {
      RK_TRY(append_narrowed(out, items.value(), precision));
    } else if (const std::optional<double> number = narrowed(items.value().as_double(), precision)) {
      out += packed_float(*number);
    } else {
      return fail("value out of range for {}", precision.name);
    }
  }
  out += packed.back();
  return kOk;
}

}  // namespace

std::optional<double> narrowed(double number, const Precision& precision) {
  if (!std::isfinite(number)) return std::nullopt;
  if (precision.significant_bits == kFloat64.significant_bits) return number;
  const double exact = rounded(number, precision);
  if (std::abs(exact) >= std::ldexp(2, precision.highest_exponent)) return std::nullopt;
  if (precision.significant_bits == kFloat32.significant_bits || exact == std::trunc(exact))
    return reread(static_cast<float>(exact), std::chars_format::scientific);
  for (int decimals = 0;; ++decimals) {
    const double shorter = reread(exact, std::chars_format::scientific, decimals);
    if (rounded(shorter, precision) == exact) return shorter;
  }
}

Result<std::string> with_narrowed_arrays(Value value, const Precision& precision) {
  std::string packed;
  RK_TRY(append_narrowed(packed, value, precision));
  return packed;
}

}  // namespace rk::json
