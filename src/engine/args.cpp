#include "redkite/engine/args.hpp"

#include <cmath>

namespace rk {
namespace {

constexpr Error kTimeoutOutOfRange{"ERR timeout is out of range"};

Result<int64_t> check_timeout(int64_t timeout_ms, UnixMs now) {
  static constexpr Error kNegative{"ERR timeout is negative"};
  if (timeout_ms < 0) return kNegative;
  if (timeout_ms > INT64_MAX - now) return kTimeoutOutOfRange;
  return timeout_ms;
}

}  // namespace

Result<int64_t> parse_integer_between(std::string_view text, int64_t min, int64_t max,
                                      const Error& otherwise) {
  const int64_t value = RK_TRY(parse_integer(text, otherwise));
  if (value < min || value > max) return otherwise;
  return value;
}

Result<int64_t> parse_integer_between(std::string_view text, int64_t min, int64_t max) {
  const int64_t value = RK_TRY(parse_integer(text));
  if (value < min || value > max)
    return fail("ERR value is out of range, value must between {} and {}", min, max);
  return value;
}

Result<double> parse_double(std::string_view text, const Error& otherwise) {
  if (const auto value = to_double(text)) return *value;
  return otherwise;
}

Result<int64_t> parse_timeout_seconds(std::string_view text, UnixMs now) {
  static constexpr Error kNotFloat{"ERR timeout is not a float or out of range"};
  const auto seconds = to_long_double(text);
  if (!seconds) return kNotFloat;
  const long double ms = std::ceil(*seconds * 1000);
  if (ms > static_cast<long double>(INT64_MAX)) return kTimeoutOutOfRange;
  return check_timeout(ms < 0 ? -1 : static_cast<int64_t>(ms), now);
}

Result<int64_t> parse_timeout_ms(std::string_view text, UnixMs now) {
  static constexpr Error kNotInteger{"ERR timeout is not an integer or out of range"};
  return check_timeout(RK_TRY(parse_integer(text, kNotInteger)), now);
}

}  // namespace rk
