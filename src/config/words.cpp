#include "config/words.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {

// Sizes past 2^63 all mean "more than there is", so they saturate. As in Redis, no digits mean zero.
std::optional<int64_t> to_bytes(std::string_view text) {
  constexpr std::pair<std::string_view, uint64_t> kUnits[] = {
      {"", 1},          {"b", 1},        {"k", 1000},          {"kb", 1 << 10},
      {"m", 1'000'000}, {"mb", 1 << 20}, {"g", 1'000'000'000}, {"gb", 1 << 30}};
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = to_number<uint64_t>(digits == 0 ? "0" : text.substr(0, digits));
  for (const auto& [unit, size] : kUnits) {
    if (!count || !equals_ignoring_case(unit, text.substr(digits))) continue;
    return *count > INT64_MAX / size ? INT64_MAX : static_cast<int64_t>(*count * size);
  }
  return {};
}

std::string quote_if_needed(std::string_view word) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != '"' && c != '\'' && c != '#'; };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? std::string(word) : quote(word);
}

}  // namespace rk
