// Settings that hold one number, choice or text.

#include "redkite/config/values.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "config/words.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

SettingError store_in_range(int64_t number, const Domain& domain, int64_t& value) {
  if (number < domain.min || number > domain.max) {
    return fmt::format("argument must be between {} and {} inclusive", domain.min, domain.max);
  }
  value = number;
  return {};
}

}  // namespace

SettingError parse_choice(std::string_view text, const Domain& domain, int& index) {
  const auto names = split_at(domain.choices, " ");
  const auto found = std::ranges::find_if(names, [&](auto name) { return equals_ignoring_case(name, text); });
  if (found == names.end()) {
    return fmt::format("argument(s) must be one of the following: {}", fmt::join(names, ", "));
  }
  index = static_cast<int>(found - names.begin());
  return {};
}

std::string print_choice(const Domain& domain, int index) {
  return std::string(split_at(domain.choices, " ").at(index));
}

template <>
SettingError parse_value<bool>(std::string_view text, const Domain&, bool& value) {
  const bool yes = equals_ignoring_case(text, "yes");
  if (!yes && !equals_ignoring_case(text, "no")) return "argument must be 'yes' or 'no'";
  value = yes;
  return {};
}
template <>
std::string print_value<bool>(const bool& value) {
  return value ? "yes" : "no";
}

template <>
SettingError parse_value<int64_t>(std::string_view text, const Domain& domain, int64_t& value) {
  const auto number = to_integer(text);
  if (!number) return "argument couldn't be parsed into an integer";
  return store_in_range(*number, domain, value);
}
template <>
std::string print_value<int64_t>(const int64_t& value) {
  return std::to_string(value);
}

template <>
SettingError parse_value<Bytes>(std::string_view text, const Domain& domain, int64_t& value) {
  const auto bytes = to_bytes(text);
  if (!bytes) return "argument must be a memory value";
  return store_in_range(*bytes, domain, value);
}
template <>
std::string print_value<Bytes>(const int64_t& value) {
  return std::to_string(value);
}

template <>
SettingError parse_value<Fraction>(std::string_view text, const Domain&, double& value) {
  const double number = to_double(text).value_or(0);
  if (number <= 0 || number >= 1) return "argument must be a number above 0 and below 1";
  value = number;
  return {};
}
template <>
std::string print_value<Fraction>(const double& value) {
  return std::string(NumberText(value).view());
}

template <>
SettingError parse_value<Octal>(std::string_view text, const Domain& domain, int64_t& value) {
  const auto number = to_number<int64_t>(text, 8);
  if (!number) return "argument couldn't be parsed as an octal number";
  if (store_in_range(*number, domain, value)) {
    return fmt::format("argument must be between {:o} and {:o} inclusive", domain.min, domain.max);
  }
  return {};
}
template <>
std::string print_value<Octal>(const int64_t& value) {
  return fmt::format("{:o}", value);
}

template <>
SettingError parse_value<BytesOrPercent>(std::string_view text, const Domain&, BytesOrPercent& value) {
  const bool is_percent = text.ends_with('%');
  const auto amount = is_percent ? to_number<int64_t>(text.substr(0, text.size() - 1)) : to_bytes(text);
  if (!amount || *amount < 0) return "argument must be a memory or percent value";
  if (is_percent && *amount > 100) return "percentage argument must be less or equal to 100";
  value = {.amount = *amount, .is_percent = is_percent && *amount > 0};
  return {};
}
template <>
std::string print_value<BytesOrPercent>(const BytesOrPercent& value) {
  return std::to_string(value.amount) + (value.is_percent ? "%" : "");
}

template <>
SettingError parse_value<std::string>(std::string_view text, const Domain&, std::string& value) {
  value = text;
  return {};
}
template <>
std::string print_value<std::string>(const std::string& value) {
  return value;
}

template <>
SettingError parse_value<FileName>(std::string_view text, const Domain& domain, std::string& value) {
  if (std::ssize(text) < domain.min) return "can't be empty";
  if (text.find_first_of(std::string_view("/\\\0", 3)) != text.npos)
    return "can't be a path, just a filename";
  value = text;
  return {};
}
template <>
std::string print_value<FileName>(const std::string& value) {
  return value;
}

template <>
SettingError parse_value<WorkingDirectory>(std::string_view text, const Domain&, WorkingDirectory&) {
  std::error_code error;
  if (text != ".") std::filesystem::current_path(text, error);
  return error ? SettingError(error.message()) : std::nullopt;
}
template <>
std::string print_value<WorkingDirectory>(const WorkingDirectory&) {
  std::error_code removed;
  return std::filesystem::current_path(removed);
}

}  // namespace rk
