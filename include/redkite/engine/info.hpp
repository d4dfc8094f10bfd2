// The text of INFO, to which each feature adds its own figures through Hooks::info.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>

#include "redkite/base/numbers.hpp"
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
  // Line breaks in the value become spaces; the name must have none. Booleans print as 0 and 1.
  void add(Section section, std::string_view name, std::string_view value);
  void add(Section section, std::string_view name, std::integral auto value) {
    if (wants(section)) add_line(section, name, NumberText(+value));
  }
  // With two decimals.
  void add(Section section, std::string_view name, double value);

  std::string text() const;

 private:
  void add_line(Section section, std::string_view name, std::string_view value);

  std::bitset<kSectionCount> wanted_;
  std::array<std::string, kSectionCount> lines_;
};

}  // namespace rk
