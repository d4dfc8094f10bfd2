// The text of INFO, to which each feature adds its own figures through Hooks::info.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "redkite/resp/argv.hpp"

namespace rk {

class Info {
 public:
  enum Section {
    kServer,
    kClients,
    kMemory,
    kPersistence,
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
    kLocks,
    kSectionCount,
  };

  // Takes INFO's arguments.
  explicit Info(Argv section_names);

  // Worth asking only before costly work: `add` ignores unwanted sections.
  bool wants(Section section) const { return wanted_[section]; }
  // Line breaks in the value become spaces. Booleans print as 0 and 1.
  template <class T>
  void add(Section section, std::string_view name, const T& value) {
    if (!wants(section)) return;
    if constexpr (std::is_same_v<T, bool>) {
      add_text(section, name, value ? "1" : "0");
    } else {
      add_text(section, name, fmt::format("{}", value));
    }
  }

  std::string text() const;

 private:
  void add_text(Section section, std::string_view name, std::string_view value);

  std::bitset<kSectionCount> wanted_;
  std::array<std::string, kSectionCount> lines_;
};

}  // namespace rk
