#include "redkite/base/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include <fast_float/fast_float.h>

namespace rk {
namespace {

constexpr size_t kLongestFloatText = size_t{5} * 1024;

template <class Float>
std::optional<Float> parse_with(Float (*convert)(const char*, char**), std::string_view text) {
  if (text.empty() || std::isspace(static_cast<unsigned char>(text[0])) != 0) return std::nullopt;
  const std::string terminated(text);
  char* stop = nullptr;
  errno = 0;
  const Float value = convert(terminated.c_str(), &stop);
  const bool out_of_range = errno == ERANGE && (std::isinf(value) || value == 0);
  if (stop != terminated.c_str() + text.size() || out_of_range || std::isnan(value)) return std::nullopt;
  return value;
}

// Redis's choice between 1500000, 0.00015 and 1.5e+30. `exponent` is that of the first digit.
char* lay_out(char* out, std::string_view digits, int exponent) {
  const int count = static_cast<int>(digits.size());
  const int last_exponent = exponent - count + 1;
  const auto put = [&out](std::string_view text) { out += text.copy(out, text.size()); };
  if (last_exponent >= 0 && exponent < count + 7) {
    put(digits);
    return std::fill_n(out, last_exponent, '0');
  }
  if (last_exponent < 0 && (last_exponent > -7 || std::abs(exponent) < 4)) {
    const int whole_digits = std::max(exponent + 1, 0);
    put(whole_digits == 0 ? "0" : digits.substr(0, whole_digits));
    put(".");
    out = std::fill_n(out, std::max(-exponent - 1, 0), '0');
    put(digits.substr(whole_digits));
    return out;
  }
  put(digits.substr(0, 1));
  if (count > 1) put(".");
  put(digits.substr(1));
  put(exponent < 0 ? "e-" : "e+");
  put(NumberText(std::abs(exponent)));
  return out;
}

}  // namespace

std::optional<double> to_double(std::string_view text) {
  const char* end = text.data() + text.size();
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  if (error == std::errc() && stop == end && (std::isnormal(value) || text == "0")) return value;
  // Only strtod reads "+1" and hexadecimal, and tells overflow from "inf".
  return parse_with(std::strtod, text);
}

std::optional<long double> to_long_double(std::string_view text) {
  if (const auto whole = to_integer(text)) return static_cast<long double>(*whole);
  if (text.size() >= kLongestFloatText) return std::nullopt;
  return parse_with(std::strtold, text);
}

NumberText::NumberText(double value) {
  char* const limit = text_ + sizeof text_;
  if (value != 0 && std::abs(value) <= 0x1p62 && value == static_cast<double>(static_cast<int64_t>(value))) {
    size_ = std::to_chars(text_, limit, static_cast<int64_t>(value)).ptr - text_;
    return;
  }
  if (value == 0 || !std::isfinite(value)) {
    size_ = std::to_chars(text_, limit, std::isnan(value) ? std::abs(value) : value).ptr - text_;
    return;
  }
  char scientific[32];  // d.ddde+XX, or de+XX
  char* const end =
      std::to_chars(scientific, std::end(scientific), std::abs(value), std::chars_format::scientific).ptr;
  char* const e = std::find(scientific, end, 'e');
  int exponent = 0;
  std::from_chars(e[1] == '+' ? e + 2 : e + 1, end, exponent);
  const std::string_view digits(scientific, std::remove(scientific, e, '.'));
  text_[0] = '-';
  size_ = lay_out(value < 0 ? text_ + 1 : text_, digits, exponent) - text_;
}

std::string to_decimal_text(long double value) {
  char printed[kLongestFloatText];
  std::string_view text(printed,
                        std::to_chars(printed, std::end(printed), value, std::chars_format::fixed, 17).ptr);
  if (std::isfinite(value)) text = text.substr(0, text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return std::string(text == "-0" ? "0" : text);
}

}  // namespace rk
