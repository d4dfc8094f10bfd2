// The types that settings hold, and their text forms. What print_value gives, parse_value reads back;
// a parse that fails leaves its value as it was.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/event_class.hpp"
#include "redkite/base/eviction_policy.hpp"

namespace rk {

// Why a value was turned down, or nothing if it was taken.
using SettingError = std::optional<std::string>;

using Words = std::vector<std::string>;

struct BindAddress {
  std::string host;       // Never "*" or "::*": those read as "0.0.0.0" and "::".
  bool optional = false;  // Written with a leading "-": skip it if this machine lacks it.
  std::string written;
};
using BindAddresses = std::vector<BindAddress>;

struct Networks {
  // An IPv4 network is kept in its mapped form, ::ffff:a.b.c.d, so either spelling of an address matches it.
  struct Network {
    std::array<uint8_t, 16> address;
    int prefix_bits;
  };

  // Takes an IPv4 or IPv6 address with no port or brackets. Anything else is in no network.
  bool contains(std::string_view address) const;

  std::vector<Network> all;
  std::string written;
};

struct SaveRule {
  int64_t seconds = 0;
  int64_t changes = 0;
};
using SaveRules = std::vector<SaveRule>;

enum class ClientClass { kNormal, kReplica, kPubsub };

struct OutputLimit {  // Zero bytes means no limit.
  int64_t hard_bytes = 0;
  int64_t soft_bytes = 0;
  int64_t soft_seconds = 0;
};

struct OutputLimits {
  const OutputLimit& of(ClientClass kind) const { return by_class[static_cast<size_t>(kind)]; }
  std::array<OutputLimit, 3> by_class;
};

struct PrimaryAddress {
  std::string host;
  int port = 0;
  bool operator==(const PrimaryAddress&) const = default;
};

struct BytesOrPercent {
  int64_t bytes(int64_t whole) const { return is_percent ? whole / 100 * amount : amount; }
  int64_t amount = 0;
  bool is_percent = false;
};

struct ShutdownOptions {
  bool save = false;
  bool nosave = false;
  bool now = false;
  bool force = false;
};

struct TlsProtocols {  // None at all means the default: 1.2 and 1.3.
  bool v1_0 = false;
  bool v1_1 = false;
  bool v1_2 = false;
  bool v1_3 = false;
};

// The process's own working directory: parsing changes it, printing asks for it.
struct WorkingDirectory {};

using Percentiles = std::vector<double>;

// These read as a plain number or string, and differ only in how they are written.
struct Bytes {  // 100, 5k, 2gb
  using Value = int64_t;
};
struct Fraction {  // Above 0 and below 1.
  using Value = double;
};
struct Octal {
  using Value = int64_t;
};
struct FileName {  // A name inside `dir`, never a path.
  using Value = std::string;
};
struct EventClasses {  // A mask of EventClass.
  using Value = uint32_t;
};

// What a setting admits beyond its type: a number's range, a file name's least length, or an enum's names.
struct Domain {
  int64_t min = 0;
  int64_t max = INT64_MAX;
  std::string_view choices = {};
};

constexpr Domain at_least(int64_t min) { return {.min = min}; }
constexpr Domain between(int64_t min, int64_t max) { return {.min = min, .max = max}; }
constexpr Domain one_of(std::string_view choices) { return {.choices = choices}; }

template <class Kind>
struct Reading {
  using Value = Kind;
};
template <class Kind>
requires requires { typename Kind::Value; }
struct Reading<Kind> : Kind {};
template <class Kind>
using ValueOf = typename Reading<Kind>::Value;

// Defined in src/config/*values.cpp for each kind above, and for bool, int64_t and std::string.
template <class Kind>
SettingError parse_value(std::string_view text, const Domain& domain, ValueOf<Kind>& value);
template <class Kind>
std::string print_value(const ValueOf<Kind>& value);

SettingError parse_choice(std::string_view text, const Domain& domain, int& index);
std::string print_choice(const Domain& domain, int index);

}  // namespace rk
