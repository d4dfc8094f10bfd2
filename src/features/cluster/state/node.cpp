#include "features/cluster/state/node.hpp"

#include <algorithm>

namespace rk::cluster {
namespace {

bool is_digit_or_lower_case(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'); }

bool is_alphanumeric_or(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) {
    return is_digit_or_lower_case(c) || (c >= 'A' && c <= 'Z') || others.find(c) != std::string_view::npos;
  });
}

}  // namespace

bool is_valid_id(std::string_view text) {
  return text.size() == kIdLength && std::ranges::all_of(text, is_digit_or_lower_case);
}

// `cluster-announce-ip` may also be a host name.
bool is_valid_ip(std::string_view text) {
  return text.size() <= kLongestIp && is_alphanumeric_or(text, ".:-_%");
}

bool is_valid_hostname(std::string_view text) {
  return text.size() <= kLongestName && is_alphanumeric_or(text, ".-");
}

bool is_valid_human_name(std::string_view text) {
  return text.size() <= kLongestName && is_alphanumeric_or(text, ".-_/");
}

}  // namespace rk::cluster
