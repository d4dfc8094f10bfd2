#include "features/search/expression/value.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "redkite/base/bytes.hpp"
#include "redkite/base/hash.hpp"

namespace rk::search::expression {
namespace {

template <class T>
int sign_of_difference(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

int order_items(std::span<const Value> a, std::span<const Value> b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (const int sign = order(a[i], b[i])) return sign;
  }
  return sign_of_difference(a.size(), b.size());
}

uint64_t hash_of_plain(Value value) {
  if (value.is_text()) return hash_of(value.text());
  if (value.has_items()) return hash(value.items());
  // Adding zero turns -0 into 0.
  const double number = std::isnan(value.number()) ? 0 : value.number() + 0.0;
  return hash_of(bytes_of(number));
}

}  // namespace

Value Value::of_copied(Kind kind, std::span<const Value> items, Arena& arena) {
  const std::span<Value> copies = arena.allocate<Value>(items.size());
  std::copy(items.begin(), items.end(), copies.begin());
  return of(kind, copies);
}

Value Value::copy_to(Arena& arena) const {
  if (is_text()) {
    char* copy = arena.allocate<char>(size()).data();
    copy_bytes(copy, text());
    return of({copy, size()});
  }
  const std::span<Value> copies = arena.allocate<Value>(size());
  for (size_t i = 0; i < size(); ++i) copies[i] = items()[i].kept_in(arena);
  return of(kind(), copies);
}

size_t Value::bytes_of_items() const {
  size_t total = items().size_bytes();
  for (const Value item : items()) total += item.bytes();
  return total;
}

bool is_true(Value value) {
  value = value.plain();
  if (value.is_number()) return value.number() != 0;
  if (value.is_text()) return !value.text().empty();
  return value.kind() == Value::Kind::kArray && !value.items().empty();
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error == std::errc::result_out_of_range) return std::strtod(std::string(text).c_str(), nullptr);
  return number;
}

std::optional<int64_t> to_whole(double number) {
  if (!(number >= -0x1p63 && number < 0x1p63)) return std::nullopt;
  const auto whole = static_cast<int64_t>(number);
  if (static_cast<double>(whole) != number) return std::nullopt;
  return whole;
}

PrintedNumber::PrintedNumber(double number) {
  if (const auto whole = to_whole(number)) {
    size_ = std::to_chars(text_, std::end(text_), *whole).ptr - text_;
    return;
  }
  if (std::isnan(number)) number = std::fabs(number);  // Its sign depends on the processor.
  size_ = std::to_chars(text_, std::end(text_), number, std::chars_format::general, 12).ptr - text_;
}

std::optional<int> compare(Value a, Value b) {
  a = a.plain();
  b = b.plain();
  if (a.is_missing_or_null() || b.is_missing_or_null()) return order(a, b);
  if (a.is_number() || b.is_number()) {
    if (a.has_items() || b.has_items()) return 0;
    const auto left = to_number(a);
    const auto right = to_number(b);
    if (!left || !right) return std::nullopt;
    return sign_of_difference(*left, *right);
  }
  // Beside a text, an array counts as an empty one.
  if (a.is_text() && !b.is_text()) return order(a, Value::of(""));
  if (b.is_text() && !a.is_text()) return order(Value::of(""), b);
  return order(a, b);
}

int order_of_any(Value a, Value b) {
  a = a.plain();
  b = b.plain();
  if (a.kind() != b.kind()) return sign_of_difference(a.kind(), b.kind());
  if (a.is_text()) return sign_of_difference(a.text().compare(b.text()), 0);
  if (a.has_items()) return order_items(a.items(), b.items());
  if (std::isunordered(a.number(), b.number())) {
    return sign_of_difference(std::isnan(a.number()), std::isnan(b.number()));
  }
  return sign_of_difference(a.number(), b.number());
}

uint64_t hash(std::span<const Value> values) {
  uint64_t combined = 0;
  for (const Value value : values) combined = std::rotl(combined, 23) * 3 + hash_of_plain(value.plain());
  return combined;
}

}  // namespace rk::search::expression
