// What an expression computes with, and what a row of an aggregation holds. A value owns nothing: like a
// string_view, it points to bytes or to other values, which usually lie in an Arena.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "features/search/expression/arena.hpp"

namespace rk::search::expression {

class Value {
 public:
  // Values of different kinds sort in this order.
  enum class Kind : uint8_t {
    kMissing,  // A property that the row does not have.
    kNull,
    kNumber,
    kText,
    kArray,
    kMap,      // Its items are names and values in turn.
    kMatches,  // Of a JSON path. Its two items are the first match, to compute with, and what a reply shows.
  };

  Value() = default;
  static Value null() { return {Kind::kNull, 0, 0}; }
  static Value of(double number) { return {Kind::kNumber, std::bit_cast<uint64_t>(number), 0}; }
  static Value of(std::string_view text) {
    return {Kind::kText, std::bit_cast<uint64_t>(text.data()), text.size()};
  }
  static Value of(Kind kind, std::span<const Value> items) {
    return {kind, std::bit_cast<uint64_t>(items.data()), items.size()};
  }
  // With a copy of the items in `arena`, but not of what they point to.
  static Value of_copied(Kind kind, std::span<const Value> items, Arena& arena);
  static Value of_truth(bool is_true) { return of(is_true ? 1.0 : 0.0); }

  // Assignment, word by word. GCC would copy both through a vector register, which stalls if they have just
  // been stored.
  void set(Value other) {
    content_ = other.content_;
    kind_and_size_ = other.kind_and_size_;
  }

  Kind kind() const { return static_cast<Kind>(kind_and_size_ & 0xff); }
  bool is_missing() const { return kind() == Kind::kMissing; }
  bool is_missing_or_null() const { return kind() <= Kind::kNull; }
  bool is_number() const { return kind() == Kind::kNumber; }
  bool is_text() const { return kind() == Kind::kText; }
  bool has_items() const { return kind() >= Kind::kArray; }

  // Each of these three is only for its own kinds.
  double number() const { return std::bit_cast<double>(content_); }
  std::string_view text() const { return {std::bit_cast<const char*>(content_), size()}; }
  std::span<const Value> items() const { return {std::bit_cast<const Value*>(content_), size()}; }

  // The value to compute with, which is never of the kind kMatches.
  Value plain() const { return kind() == Kind::kMatches ? items()[0] : *this; }
  // A copy that points only into `arena`.
  Value kept_in(Arena& arena) const { return kind() < Kind::kText ? *this : copy_to(arena); }
  // The size of all that it points to.
  size_t bytes() const { return has_items() ? bytes_of_items() : size(); }

 private:
  Value(Kind kind, uint64_t content, size_t size)
      : content_(content), kind_and_size_(size << 8 | static_cast<uint8_t>(kind)) {}

  size_t size() const { return kind_and_size_ >> 8; }
  Value copy_to(Arena& arena) const;
  size_t bytes_of_items() const;

  // Two whole words, so that a value travels in registers.
  uint64_t content_ = 0;
  uint64_t kind_and_size_ = 0;
};

// Zero, null, a missing value, an empty text and an empty array are false.
bool is_true(Value value);

// Unlike to_double, it takes "nan", and numbers too large or small for a double.
std::optional<double> parse_number(std::string_view text);
// A number, or a text that spells one.
inline std::optional<double> to_number(Value value) {
  value = value.plain();
  if (value.is_number()) return value.number();
  return value.is_text() ? parse_number(value.text()) : std::nullopt;
}

// A number as replies show it: a whole one in full, and any other to twelve digits.
class PrintedNumber {
 public:
  explicit PrintedNumber(double number);
  std::string_view view() const { return {text_, size_}; }

 private:
  char text_[24];
  size_t size_;
};
std::optional<int64_t> to_whole(double number);

// As the operators < and == compare: negative, zero or positive. It gives nothing for a number and a text
// that spells none. It is not transitive, so it must not be used to sort.
std::optional<int> compare(Value a, Value b);

// A total order, for sorting and grouping: -1, 0 or 1. Values that it finds equal have the same hash.
int order_of_any(Value a, Value b);
inline int order(Value a, Value b) {
  if (a.is_number() && b.is_number()) {
    if (a.number() < b.number()) return -1;
    if (a.number() > b.number()) return 1;
    if (a.number() == b.number()) return 0;
  }
  return order_of_any(a, b);
}
uint64_t hash(std::span<const Value> values);

}  // namespace rk::search::expression
