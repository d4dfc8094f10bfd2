#include "types/time_series/settings.hpp"

#include "redkite/base/format.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk::series {
namespace {

// Such as 10s. The letter m means milliseconds, and M minutes.
std::optional<Time> to_duration_ms(std::string_view text) {
  constexpr std::string_view kUnits = "msSMhHdD";
  constexpr Time kUnitMs[] = {1, 1000, 1000, 60'000, 3'600'000, 3'600'000, 86'400'000, 86'400'000};
  const size_t unit = kUnits.find(text.back());
  const auto count = to_integer(text.substr(0, text.size() - 1));
  if (unit == std::string_view::npos || !count || static_cast<Time>(*count) > kLatest / kUnitMs[unit])
    return std::nullopt;
  return *count * kUnitMs[unit];
}

std::optional<DefaultRules::One> to_default_rule(std::string_view text) {
  const std::vector<std::string_view> parts = split_at(text, ":");
  if (parts.size() != 3 && parts.size() != 4) return std::nullopt;
  const auto aggregator = find_aggregator(parts[0]);
  const auto duration = to_duration_ms(parts[1]);
  const auto retention = to_duration_ms(parts[2]);
  const auto alignment = to_duration_ms(parts.size() == 4 ? parts[3] : "0m");
  if (!aggregator || !duration || *duration == 0 || !retention || !alignment) return std::nullopt;
  return DefaultRules::One{*aggregator, {*duration, *alignment}, *retention};
}

}  // namespace

std::string_view name_of(DuplicatePolicy policy) {
  static const auto kNames = split_at(kPolicyNames, " ");
  return kNames[static_cast<size_t>(policy)];
}

std::string_view name_of(Encoding encoding) {
  return encoding == Encoding::kCompressed ? "compressed" : "uncompressed";
}

}  // namespace rk::series

namespace rk {

template <>
SettingError parse_value<series::ChunkBytes>(std::string_view text, const Domain& /*domain*/,
                                             int64_t& value) {
  const int64_t bytes = to_integer(text).value_or(0);
  if (!series::is_chunk_size(bytes)) return std::string(series::kBadChunkSize);
  value = bytes;
  return std::nullopt;
}

template <>
std::string print_value<series::ChunkBytes>(const int64_t& value) {
  return std::to_string(value);
}

template <>
SettingError parse_value<series::Tolerance>(std::string_view text, const Domain& /*domain*/, double& value) {
  const double change = to_double(text).value_or(-1);
  if (change < 0) return "argument must be a number that is not negative";
  value = change;
  return std::nullopt;
}

// With six decimals as in Redis, unless that would lose some.
template <>
std::string print_value<series::Tolerance>(const double& value) {
  const std::string text = std::to_string(value);
  return to_double(text) == value ? text : std::string(NumberText(value).view());
}

template <>
SettingError parse_value<series::DefaultRules>(std::string_view text, const Domain& /*domain*/,
                                               series::DefaultRules& value) {
  series::DefaultRules rules{.written = std::string(text)};
  for (const std::string_view part : split_at(text, ";")) {
    const auto rule = series::to_default_rule(part);
    if (!rule) return "each rule must be aggregator:bucket:retention[:alignment], such as avg:1h:30d";
    rules.all.push_back(*rule);
  }
  value = std::move(rules);
  return std::nullopt;
}

template <>
std::string print_value<series::DefaultRules>(const series::DefaultRules& value) {
  return value.written;
}

}  // namespace rk
