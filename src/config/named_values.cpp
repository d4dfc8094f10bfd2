// Settings whose words or letters name a policy, or a set of options.

#include <algorithm>

#include "redkite/base/text.hpp"
#include "redkite/config/values.hpp"

namespace rk {
namespace {

// Options that are each on or off, and written as a list of those that are on.
template <class Options>
using Switch = std::pair<std::string_view, bool Options::*>;

template <class Options, size_t kCount>
bool switch_on(const Switch<Options> (&switches)[kCount], std::string_view word, Options& options) {
  for (const auto& [name, member] : switches) {
    if (!equals_ignoring_case(name, word)) continue;
    options.*member = true;
    return true;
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
    "allkeys-lru allkeys-lfu allkeys-random allkeys-lrm noeviction volatile-adaptive allkeys-adaptive");
constexpr EvictionPolicy kPolicies[] = {
    {Order::kLru, true},  {Order::kLfu, true},   {Order::kRandom, true},   {Order::kTtl, true},
    {Order::kLrm, true},  {Order::kLru, false},  {Order::kLfu, false},     {Order::kRandom, false},
    {Order::kLrm, false}, {Order::kNone, false}, {Order::kAdaptive, true}, {Order::kAdaptive, false}};

// In the order that CONFIG GET prints them.
constexpr std::pair<char, uint32_t> kEventLetters[] = {
    {'A', kDataEvents},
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
    {'V', kSubkeyspaceEventChannel},
};

}  // namespace

template <>
SettingError parse_value<EvictionPolicy>(std::string_view text, const Domain&, EvictionPolicy& value) {
  int index = 0;
  if (SettingError error = parse_choice(text, kPolicyNames, index)) return error;
  value = kPolicies[index];
  return {};
}
template <>
std::string print_value<EvictionPolicy>(const EvictionPolicy& value) {
  return print_choice(kPolicyNames, static_cast<int>(std::ranges::find(kPolicies, value) - kPolicies));
}

template <>
SettingError parse_value<EventClasses>(std::string_view text, const Domain&, uint32_t& value) {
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
SettingError parse_value<ShutdownOptions>(std::string_view text, const Domain&, ShutdownOptions& value) {
  constexpr const char* kUnknown =
      "argument(s) must be one of the following: default, save, nosave, now, force";
  if (text.empty()) return kUnknown;
  ShutdownOptions options;
  for (std::string_view word : split_at(text, " ")) {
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
SettingError parse_value<TlsProtocols>(std::string_view text, const Domain&, TlsProtocols& value) {
  TlsProtocols protocols;
  for (std::string_view word : split_at(text, " ")) {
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
