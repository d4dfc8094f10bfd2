#include "types/json/path/filter.hpp"

#include <compare>

#include <re2/re2.h>

namespace rk::json {
namespace {

std::partial_ordering order_of(Value left, Value right) {
  if (left.is_number() && right.is_number()) {
    const std::optional<int64_t> whole_left = left.as_integer();
    const std::optional<int64_t> whole_right = right.as_integer();
    if (whole_left && whole_right) return *whole_left <=> *whole_right;
    return left.as_double() <=> right.as_double();
  }
  const Kind kind = left.kind();
  if (kind != right.kind() || left.is_container()) return std::partial_ordering::unordered;
  // "false" is less than "true", and null is equal to itself.
  if (kind != Kind::kString) return left.packed() <=> right.packed();
  std::string left_room;
  std::string right_room;
  return left.as_text(left_room) <=> right.as_text(right_room);
}

}  // namespace

Pattern::Pattern(std::string_view text) {
  constexpr int64_t kMostBytes = int64_t{1} << 20;
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(kMostBytes);
  options.set_never_capture(true);
  compiled_ = std::make_shared<RE2>(std::string(text), options);
}

// The type in which RE2 takes text differs between its versions.
bool Pattern::is_found_in(std::string_view text) const {
  return RE2::PartialMatch({text.data(), text.size()}, *compiled_);
}

size_t Pattern::instruction_count() const { return std::max(compiled_->ProgramSize(), 0); }

bool compares(Value left, Filter::Test test, Value right) {
  if (test == Filter::Test::kEqual && !left.is_number()) return equal(left, right);
  const std::partial_ordering order = order_of(left, right);
  switch (test) {
    case Filter::Test::kLess:
      return std::is_lt(order);
    case Filter::Test::kLessOrEqual:
      return std::is_lteq(order);
    case Filter::Test::kGreater:
      return std::is_gt(order);
    case Filter::Test::kGreaterOrEqual:
      return std::is_gteq(order);
    default:
      return std::is_eq(order);
  }
}

}  // namespace rk::json
