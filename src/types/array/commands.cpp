#include "types/array/commands.hpp"

namespace rk::arrays {

Result<uint64_t> parse_index(std::string_view text, uint64_t highest) {
  static constexpr Error kBadIndex{"ERR invalid array index"};
  if (const auto plain = to_integer(text); plain && *plain >= 0) return static_cast<uint64_t>(*plain);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
  if (text.starts_with('-')) highest = 0;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  uint64_t index = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), index);
  if (problem != std::errc() || end != text.end() || index > highest) return kBadIndex;
  return index;
}

Result<Range> parse_range(std::string_view start, std::string_view end) {
  const uint64_t first = RK_TRY(parse_index(start));
  return Range{first, RK_TRY(parse_index(end))};
}

Result<int64_t> parse_limit(std::string_view text) {
  static constexpr Error kNotPositive{"ERR LIMIT must be positive"};
  const int64_t limit = RK_TRY(parse_integer(text));
  if (limit <= 0) return kNotPositive;
  return limit;
}

}  // namespace rk::arrays
