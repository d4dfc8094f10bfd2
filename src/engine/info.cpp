#include "redkite/engine/info.hpp"

#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::array<std::string_view, Info::kSectionCount> kTitles = {
    "Server",  "Clients",      "Memory",     "Persistence",  "Stats",   "Replication", "CPU",  "Hotkeys",
    "Modules", "Commandstats", "Errorstats", "Latencystats", "Cluster", "Keyspace",    "Locks"};

}  // namespace

Info::Info(Argv section_names) {
  const auto usual = decltype(wanted_)().set().reset(kCommandStats).reset(kLatencyStats);
  if (section_names.empty()) wanted_ = usual;
  for (const std::string_view name : section_names) {
    if (equals_ignoring_case(name, "default")) wanted_ |= usual;
    if (equals_ignoring_case(name, "all") || equals_ignoring_case(name, "everything")) wanted_.set();
    for (size_t section = 0; section < kTitles.size(); ++section) {
      if (equals_ignoring_case(name, kTitles[section])) wanted_.set(section);
    }
  }
}

void Info::add_text(Section section, std::string_view name, std::string_view value) {
  std::string& lines = lines_[section];
  for (const char c : fmt::format("{}:{}", name, value)) lines += c == '\r' || c == '\n' ? ' ' : c;
  lines += "\r\n";
}

std::string Info::text() const {
  std::string text;
  for (size_t section = 0; section < kTitles.size(); ++section) {
    if (wanted_[section])
      text += fmt::format("{}# {}\r\n{}", text.empty() ? "" : "\r\n", kTitles[section], lines_[section]);
  }
  return text;
}

}  // namespace rk
