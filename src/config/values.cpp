#include "redkite/config/values.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include <fmt/format.h>

#include "config/words.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

template <class Number, class... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

// Sizes past 2^63 all mean "more than there is", so they saturate.
std::optional<int64_t> to_bytes(std::string_view text) {
  constexpr std::pair<std::string_view, uint64_t> kUnits[] = {
      {"", 1},          {"b", 1},        {"k", 1000},          {"kb", 1 << 10},
      {"m", 1'000'000}, {"mb", 1 << 20}, {"g", 1'000'000'000}, {"gb", 1 << 30}};
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = to_number<uint64_t>(text.substr(0, digits));
  for (const auto& [unit, size] : kUnits) {
    if (!count || !equals_ignoring_case(unit, text.substr(digits))) continue;
    return *count > INT64_MAX / size ? INT64_MAX : static_cast<int64_t>(*count * size);
  }
  return {};
}

Objection store_in_range(int64_t number, const Domain& domain, int64_t& value) {
  if (number < domain.min || number > domain.max) {
    return fmt::format("argument must be between {} and {} inclusive", domain.min, domain.max);
  }
  value = number;
  return {};
}

void append_word(std::string& text, std::string_view word) {
  if (!text.empty()) text += ' ';
  text += word;
}

// Options that are each on or off, and written as a list of those that are on.
template <class Options>
using Switch = std::pair<std::string_view, bool Options::*>;

template <class Options, size_t kCount>
bool switch_on(const Switch<Options> (&switches)[kCount], std::string_view word, Options& options) {
  for (const auto& [name, member] : switches) {
    if (equals_ignoring_case(name, word)) return options.*member = true;
  }
  return false;
}

template <class Options, size_t kCount>
std::string print_switches(const Switch<Options> (&switches)[kCount], const Options& options) {
  std::string text;
  for (const auto& [name, member] : switches) {
    if (options.*member) append_word(text, name);
  }
  return text;
}

constexpr Switch<ShutdownOptions> kShutdownSwitches[] = {{"save", &ShutdownOptions::save},
                                                         {"nosave", &ShutdownOptions::nosave},
                                                         {"now", &ShutdownOptions::now},
                                                         {"force", &ShutdownOptions::force}};

constexpr Switch<TlsProtocols> kTlsSwitches[] = {{"TLSv1", &TlsProtocols::v1_0},
                                                 {"TLSv1.1", &TlsProtocols::v1_1},
                                                 {"TLSv1.2", &TlsProtocols::v1_2},
                                                 {"TLSv1.3", &TlsProtocols::v1_3}};

using Order = EvictionPolicy::Order;
constexpr Domain kPolicyNames = one_of(
    "volatile-lru volatile-lfu volatile-random volatile-ttl volatile-lrm "
    "allkeys-lru allkeys-lfu allkeys-random allkeys-lrm noeviction");
constexpr EvictionPolicy kPolicies[] = {{Order::kLru, true},  {Order::kLfu, true},     {Order::kRandom, true},
                                        {Order::kTtl, true},  {Order::kLrm, true},     {Order::kLru, false},
                                        {Order::kLfu, false}, {Order::kRandom, false}, {Order::kLrm, false},
                                        {Order::kNone, false}};

// In the order that CONFIG GET prints them.
constexpr std::pair<char, uint32_t> kEventLetters[] = {{'A', kDataEvents},
                                                       {'g', kGenericEvents},
                                                       {'$', kStringEvents},
                                                       {'l', kListEvents},
                                                       {'s', kSetEvents},
                                                       {'h', kHashEvents},
                                                       {'z', kSortedSetEvents},
                                                       {'x', kExpiredEvents},
                                                       {'e', kEvictedEvents},
                                                       {'t', kStreamEvents},
                                                       {'d', kModuleEvents},
                                                       {'a', kArrayEvents},
                                                       {'n', kNewKeyEvents},
                                                       {'o', kOverwrittenEvents},
                                                       {'c', kTypeChangedEvents},
                                                       {'K', kKeyspaceChannel},
                                                       {'E', kKeyeventChannel},
                                                       {'m', kKeyMissEvents},
                                                       {'S', kSubkeyspaceChannel},
                                                       {'T', kSubkeyeventChannel},
                                                       {'I', kSubkeyspaceItemChannel},
                                                       {'V', kSubkeyspaceEventChannel}};

constexpr Domain kClientClassNames = one_of("normal slave pubsub");

}  // namespace

Objection parse_choice(std::string_view text, const Domain& domain, int& index) {
  const auto names = split_at_spaces(domain.choices);
  const auto found = std::ranges::find_if(names, [&](auto name) { return equals_ignoring_case(name, text); });
  if (found == names.end()) {
    return fmt::format("argument(s) must be one of the following: {}", fmt::join(names, ", "));
  }
  index = static_cast<int>(found - names.begin());
  return {};
}

std::string print_choice(const Domain& domain, int index) {
  return std::string(split_at_spaces(domain.choices).at(index));
}

template <>
Objection parse_value<bool>(std::string_view text, const Domain&, bool& value) {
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
Objection parse_value<int64_t>(std::string_view text, const Domain& domain, int64_t& value) {
  const auto number = to_number<int64_t>(text);
  if (!number || std::to_string(*number) != text) return "argument couldn't be parsed into an integer";
  return store_in_range(*number, domain, value);
}
template <>
std::string print_value<int64_t>(const int64_t& value) {
  return std::to_string(value);
}

template <>
Objection parse_value<Bytes>(std::string_view text, const Domain& domain, int64_t& value) {
  const auto bytes = to_bytes(text);
  if (!bytes) return "argument must be a memory value";
  return store_in_range(*bytes, domain, value);
}
template <>
std::string print_value<Bytes>(const int64_t& value) {
  return std::to_string(value);
}

template <>
Objection parse_value<Octal>(std::string_view text, const Domain& domain, int64_t& value) {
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
Objection parse_value<BytesOrPercent>(std::string_view text, const Domain&, BytesOrPercent& value) {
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
Objection parse_value<std::string>(std::string_view text, const Domain&, std::string& value) {
  value = text;
  return {};
}
template <>
std::string print_value<std::string>(const std::string& value) {
  return value;
}

template <>
Objection parse_value<FileName>(std::string_view text, const Domain& domain, std::string& value) {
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
Objection parse_value<WorkingDirectory>(std::string_view text, const Domain&, WorkingDirectory&) {
  std::error_code error;
  if (text != ".") std::filesystem::current_path(text, error);
  return error ? Objection(error.message()) : std::nullopt;
}
template <>
std::string print_value<WorkingDirectory>(const WorkingDirectory&) {
  std::error_code removed;
  return std::filesystem::current_path(removed);
}

template <>
Objection parse_value<Words>(std::string_view text, const Domain&, Words& value) {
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
Objection parse_value<BindAddresses>(std::string_view text, const Domain&, BindAddresses& value) {
  constexpr size_t kMostAddresses = 16;
  const auto words = split_at_spaces(text);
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
Objection parse_value<SaveRules>(std::string_view text, const Domain&, SaveRules& value) {
  const auto words = split_at_spaces(text);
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
Objection parse_value<OutputLimits>(std::string_view text, const Domain&, OutputLimits& value) {
  const auto words = split_at_spaces(text);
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
Objection parse_value<std::optional<PrimaryAddress>>(std::string_view text, const Domain&,
                                                     std::optional<PrimaryAddress>& value) {
  const auto words = split_at_spaces(text);
  if (words.empty() || equals_ignoring_case(text, "no one")) {
    value.reset();
    return {};
  }
  if (words.size() != 2) return "expected a host and a port";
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
Objection parse_value<EvictionPolicy>(std::string_view text, const Domain&, EvictionPolicy& value) {
  int index = 0;
  if (Objection objection = parse_choice(text, kPolicyNames, index)) return objection;
  value = kPolicies[index];
  return {};
}
template <>
std::string print_value<EvictionPolicy>(const EvictionPolicy& value) {
  return print_choice(kPolicyNames, static_cast<int>(std::ranges::find(kPolicies, value) - kPolicies));
}

template <>
Objection parse_value<EventClasses>(std::string_view text, const Domain&, uint32_t& value) {
  uint32_t mask = 0;
  for (const char letter : text) {
    const auto* found = std::ranges::find(kEventLetters, letter, &std::pair<char, uint32_t>::first);
    if (found == std::end(kEventLetters))
      return "Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.";
    mask |= found->second;
  }
  value = mask;
  return {};
}
template <>
std::string print_value<EventClasses>(const uint32_t& value) {
  std::string text;
  uint32_t left = value;
  for (const auto& [letter, bits] : kEventLetters) {
    if ((left & bits) != bits) continue;
    text += letter;
    left &= ~bits;
  }
  return text;
}

template <>
Objection parse_value<Percentiles>(std::string_view text, const Domain&, Percentiles& value) {
  Percentiles percentiles;
  for (std::string_view word : split_at_spaces(text)) {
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

template <>
Objection parse_value<ShutdownOptions>(std::string_view text, const Domain&, ShutdownOptions& value) {
  constexpr const char* kUnknown =
      "argument(s) must be one of the following: default, save, nosave, now, force";
  if (text.empty()) return kUnknown;
  ShutdownOptions options;
  for (std::string_view word : split_at_spaces(text)) {
    if (!equals_ignoring_case(word, "default") && !switch_on(kShutdownSwitches, word, options))
      return kUnknown;
  }
  if (options.save && options.nosave) return "shutdown options SAVE and NOSAVE can't be used simultaneously";
  value = options;
  return {};
}
template <>
std::string print_value<ShutdownOptions>(const ShutdownOptions& value) {
  const std::string text = print_switches(kShutdownSwitches, value);
  return text.empty() ? "default" : text;
}

template <>
Objection parse_value<TlsProtocols>(std::string_view text, const Domain&, TlsProtocols& value) {
  TlsProtocols protocols;
  for (std::string_view word : split_at_spaces(text)) {
    if (!switch_on(kTlsSwitches, word, protocols)) {
      return "argument(s) must be one of the following: TLSv1, TLSv1.1, TLSv1.2, TLSv1.3";
    }
  }
  value = protocols;
  return {};
}
template <>
std::string print_value<TlsProtocols>(const TlsProtocols& value) {
  return print_switches(kTlsSwitches, value);
}

}  // namespace rk
