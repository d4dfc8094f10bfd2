#include "types/stream/id.hpp"

#include <algorithm>
#include <charconv>

namespace rk {
namespace {

// Unlike other numbers, Redis lets these have leading space, a plus sign and leading zeros.
std::optional<uint64_t> to_id_part(std::string_view text) {
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const char* digits =
      std::find_if(text.data(), end, [](char c) { return c != ' ' && (c < '\t' || c > '\r'); });
  if (digits != end && *digits == '+') ++digits;
  const auto [stop, error] = std::from_chars(digits, end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<StreamId> StreamId::parse(std::string_view text, uint64_t missing_seq) {
  constexpr size_t kLongestText = 127;
  if (text.size() > kLongestText) return std::nullopt;
  const size_t dash = text.find('-');
  const auto ms = to_id_part(text.substr(0, dash));
  const auto seq = dash == std::string_view::npos ? missing_seq : to_id_part(text.substr(dash + 1));
  if (!ms || !seq) return std::nullopt;
  return StreamId{*ms, *seq};
}

StreamIdText::StreamIdText(StreamId id) {
  char* dash = std::to_chars(text_, text_ + kMostDigits, id.ms).ptr;
  *dash = '-';
  size_ = std::to_chars(dash + 1, dash + 1 + kMostDigits, id.seq).ptr - text_;
}

}  // namespace rk
