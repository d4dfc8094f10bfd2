// Settings that hold several words: addresses, rules, limits and percentiles.

#include <fmt/ranges.h>

#include "config/words.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/values.hpp"

namespace rk {
namespace {

constexpr Domain kClientClassNames = one_of("normal slave pubsub");

}  // namespace

template <>
SettingError parse_value<Words>(std::string_view text, const Domain&, Words& value) {
  auto words = split_words(text);
  if (!words) return "unbalanced quotes";
  std::erase(*words, "");
  value = std::move(*words);
  return {};
}
template <>
std::string print_value<Words>(const Words& value) {
  std::string text;
  for (const std::string& word : value) append_word(text, quote_if_needed(word));
  return text;
}

template <>
SettingError parse_value<BindAddresses>(std::string_view text, const Domain&, BindAddresses& value) {
  constexpr size_t kMostAddresses = 16;
  const auto words = split_at(text, " ");
  if (words.size() > kMostAddresses) return "Too many bind addresses specified.";
  value.clear();
  for (std::string_view word : words) {
    const bool optional = word.starts_with('-');
    std::string_view host = word.substr(optional ? 1 : 0);
    if (host == "*") host = "0.0.0.0";
    if (host == "::*") host = "::";
    value.push_back({std::string(host), optional, std::string(word)});
  }
  return {};
}
template <>
std::string print_value<BindAddresses>(const BindAddresses& value) {
  std::string text;
  for (const BindAddress& address : value) append_word(text, address.written);
  return text;
}

template <>
SettingError parse_value<SaveRules>(std::string_view text, const Domain&, SaveRules& value) {
  const auto words = split_at(text, " ");
  if (words.size() % 2 != 0) return "Invalid save parameters";
  SaveRules rules;
  for (size_t i = 0; i < words.size(); i += 2) {
    const SaveRule rule{to_number<int64_t>(words[i]).value_or(-1),
                        to_number<int64_t>(words[i + 1]).value_or(-1)};
    if (rule.seconds < 1 || rule.changes < 0) return "Invalid save parameters";
    rules.push_back(rule);
  }
  value = std::move(rules);
  return {};
}
template <>
std::string print_value<SaveRules>(const SaveRules& value) {
  std::string text;
  for (const SaveRule& rule : value) append_word(text, fmt::format("{} {}", rule.seconds, rule.changes));
  return text;
}

// Classes that the text does not name keep their limits.
template <>
SettingError parse_value<OutputLimits>(std::string_view text, const Domain&, OutputLimits& value) {
  const auto words = split_at(text, " ");
  if (words.size() % 4 != 0) return "Wrong number of arguments in buffer limit configuration.";
  OutputLimits limits = value;
  for (size_t i = 0; i < words.size(); i += 4) {
    int kind = 0;
    if (parse_choice(equals_ignoring_case(words[i], "replica") ? "slave" : words[i], kClientClassNames,
                     kind)) {
      return "Invalid client class specified in buffer limit configuration.";
    }
    const auto hard = to_bytes(words[i + 1]);
    const auto soft = to_bytes(words[i + 2]);
    const auto seconds = to_number<int32_t>(words[i + 3]);
    if (!hard || !soft || !seconds || *seconds < 0) {
      return "Error in hard, soft or soft_seconds setting in buffer limit configuration.";
    }
    limits.by_class.at(kind) = {*hard, *soft, *seconds};
  }
  value = limits;
  return {};
}
template <>
std::string print_value<OutputLimits>(const OutputLimits& value) {
  std::string text;
  int kind = 0;
  for (const auto& [hard, soft, seconds] : value.by_class) {
    append_word(text,
                fmt::format("{} {} {} {}", print_choice(kClientClassNames, kind++), hard, soft, seconds));
  }
  return text;
}

template <>
SettingError parse_value<std::optional<PrimaryAddress>>(std::string_view text, const Domain&,
                                                        std::optional<PrimaryAddress>& value) {
  const auto words = split_at(text, " ");
  if (words.empty() || equals_ignoring_case(text, "no one")) {
    value.reset();
    return {};
  }
  if (words.size() != 2 || words[0] == quote("")) return "expected a host and a port";
  const auto port = to_number<uint16_t>(words[1]);
  if (!port) return "Invalid master port";
  value = {std::string(words[0]), *port};
  return {};
}
template <>
std::string print_value<std::optional<PrimaryAddress>>(const std::optional<PrimaryAddress>& value) {
  return value ? fmt::format("{} {}", value->host, value->port) : "";
}

template <>
SettingError parse_value<Percentiles>(std::string_view text, const Domain&, Percentiles& value) {
  Percentiles percentiles;
  for (std::string_view word : split_at(text, " ")) {
    const auto number = to_number<double>(word);
    if (!number) return "Invalid latency-tracking-info-percentiles parameters";
    const bool in_range = *number >= 0 && *number <= 100;
    if (!in_range) return "latency-tracking-info-percentiles parameters should sit between [0.0,100.0]";
    percentiles.push_back(*number);
  }
  value = std::move(percentiles);
  return {};
}
template <>
std::string print_value<Percentiles>(const Percentiles& value) {
  return fmt::format("{}", fmt::join(value, " "));
}

}  // namespace rk
