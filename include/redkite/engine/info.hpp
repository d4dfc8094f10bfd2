// The figures of INFO, to which each feature adds its own through Hooks::info. They are typed data: an Info
// only chooses the sections, and a class derived from it renders the figures, as InfoText does for the
// command.
#pragma once

#include <array>
#include <bitset>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <variant>

#include "redkite/resp/argv.hpp"

namespace rk {

// A number with a fraction, and how to print it.
struct Decimal {
  double value;
  int places = 2;
  std::string_view suffix;  // Such as "%".
};

// Its views last only until the call that takes it returns.
struct Figure {
  enum class Kind : uint8_t {
    kCounter,  // Only rises, until CONFIG RESETSTAT or a restart.
    kGauge,
    kText,
  };
  using Value = std::variant<int64_t, uint64_t, Decimal, std::string_view>;

  // Booleans count as 0 and 1.
  static Value number(std::signed_integral auto value) { return int64_t{value}; }
  static Value number(std::unsigned_integral auto value) { return uint64_t{value}; }
  static Value number(double value) { return Decimal{value}; }
  static Value number(Decimal value) { return value; }

  static Figure counter(std::string_view name, auto value) { return {name, Kind::kCounter, number(value)}; }
  static Figure gauge(std::string_view name, auto value) { return {name, Kind::kGauge, number(value)}; }
  static Figure text(std::string_view name, std::string_view value) { return {name, Kind::kText, value}; }

  std::string_view name;  // Ours, never a client's text.
  Kind kind;
  Value value;
};

class Info {
 public:
  // The sections that Redis has, in its order.
  enum RedisSection : uint8_t {
    kServer,
    kClients,
    kMemory,
    kPersistence,
    kThreads,
    kStats,
    kReplication,
    kCpu,
    kHotkeys,
    kModules,
    kCommandStats,
    kErrorStats,
    kLatencyStats,
    kCluster,
    kKeyspace,
    kKeysizes,
    kRedisSectionCount,
  };
  static constexpr std::array<std::string_view, kRedisSectionCount> kTitles = {
      "Server",       "Clients", "Memory",   "Persistence", "Threads",      "Stats",
      "Replication",  "CPU",     "Hotkeys",  "Modules",     "Commandstats", "Errorstats",
      "Latencystats", "Cluster", "Keyspace", "Keysizes"};

  // A type or feature declares its own, as in `constexpr Info::Section kLocksSection{"Locks"}`, and needs to
  // do no more than add figures to it. Such sections are among the default ones, and follow Redis's.
  struct Section {
    constexpr Section(RedisSection section) : title(kTitles[section]), index(section) {}
    constexpr explicit Section(std::string_view own_title) : title(own_title), index(kRedisSectionCount) {}

    constexpr bool is_own() const { return index == kRedisSectionCount; }

    std::string_view title;
    size_t index;
  };

  // What a row of figures is about: one command, error, database or the like.
  struct Subject {
    std::string_view prefix;  // Of the row's name in INFO: "cmdstat_".
    std::string_view label;   // What kind of thing it is: "cmd".
    std::string_view name;    // Which one: "get". It may be a client's text.
  };

  // Takes INFO's arguments, which must outlive it.
  explicit Info(Argv section_names);
  Info(const Info&) = delete;
  virtual ~Info() = default;

  // Worth asking only before costly work: figures of unwanted sections are ignored.
  bool wants(const Section& section) const {
    return section.is_own() ? wants_own(section.title) : wanted_[section.index];
  }

  void add(const Section& section, const Figure& figure) {
    if (wants(section)) render(section, figure);
  }
  // Adds text, or else a gauge.
  template <class T>
  void add(const Section& section, std::string_view name, const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      add(section, Figure::text(name, value));
    } else {
      add(section, Figure::gauge(name, value));
    }
  }
  void add_counter(const Section& section, std::string_view name, auto value) {
    add(section, Figure::counter(name, value));
  }
  void add_row(const Section& section, const Subject& subject, std::span<const Figure> figures) {
    if (wants(section)) render_row(section, subject, figures);
  }
  void add_row(const Section& section, const Subject& subject, std::initializer_list<Figure> figures) {
    add_row(section, subject, std::span(figures));
  }

 private:
  // Figures of different sections come in any order.
  virtual void render(const Section& section, const Figure& figure) = 0;
  virtual void render_row(const Section& section, const Subject& subject,
                          std::span<const Figure> figures) = 0;

  bool wants_own(std::string_view title) const;

  Argv section_names_;
  std::bitset<kRedisSectionCount> wanted_;
  bool wants_default_ = false;
};

}  // namespace rk
