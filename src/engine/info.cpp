#include "redkite/engine/info.hpp"

#include <algorithm>
#include <limits>

#include "redkite/base/bytes.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::string_view kLineEnd = "\r\n";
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

void Info::add(Section section, std::string_view name, std::string_view value) {
  if (!wants(section)) return;
  add_line(section, name, value);
  const auto value_end = lines_[section].end() - std::ssize(kLineEnd);
  const auto breaks_line = [](char c) { return c == '\r' || c == '\n'; };
  std::replace_if(value_end - std::ssize(value), value_end, breaks_line, ' ');
}

void Info::add(Section section, std::string_view name, double value) {
  if (!wants(section)) return;
  char text[std::numeric_limits<double>::max_exponent10 + 8];
  add_line(section, name,
           {text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, 2).ptr});
}

void Info::add_line(Section section, std::string_view name, std::string_view value) {
  constexpr size_t kUsualSectionBytes = 1000;
  std::string& lines = lines_[section];
  const size_t start = lines.size();
  if (start == 0) lines.reserve(kUsualSectionBytes);
  lines.resize(start + name.size() + 1 + value.size() + kLineEnd.size());
  char* out = copy_bytes(lines.data() + start, name);
  *out++ = ':';
  copy_bytes(copy_bytes(out, value), kLineEnd);
}

std::string Info::text() const {
  std::string text;
  for (size_t section = 0; section < kTitles.size(); ++section) {
    if (!wanted_[section]) continue;
    if (!text.empty()) text += kLineEnd;
    text.append("# ").append(kTitles[section]).append(kLineEnd).append(lines_[section]);
  }
  return text;
}

}  // namespace rk
