#include "server/process/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

namespace fs = std::filesystem;

// None if the file cannot be read.
std::vector<std::string> lines_of(const fs::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

bool lists_memory(std::string_view names) { return std::ranges::count(split_at(names, ","), "memory") > 0; }

struct Membership {
  bool is_version_1 = false;
  fs::path cgroup;
};

// The lines are "4:memory:/path" in version 1 and "0::/path" in version 2. A machine may have both, and then
// memory is the business of version 1 if that lists it.
Membership find_membership(const fs::path& root) {
  Membership found;
  for (const std::string& line : lines_of(root / "proc/self/cgroup")) {
    const size_t names_at = line.find(':') + 1;
    const size_t names_end = line.find(':', names_at);
    const std::string names = line.substr(names_at, names_end - names_at);
    if (lists_memory(names)) return {.is_version_1 = true, .cgroup = line.substr(names_end + 1)};
    if (names.empty()) found.cgroup = line.substr(names_end + 1);
  }
  return found;
}

// The kernel writes spaces and backslashes in a mount's paths as three octal digits, as in \134.
fs::path unescaped(std::string_view field) {
  std::string path(field);
  for (size_t at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1))
    path.replace(at, 4, 1, static_cast<char>(std::strtol(path.substr(at + 1, 3).c_str(), nullptr, 8)));
  return path;
}

// The folders of the process's cgroup and of those above it. A container sees only the last few of them,
// since the top of its mount is its own cgroup.
std::vector<fs::path> visible_folders(const fs::path& root, const Membership& member) {
  for (const std::string& line : lines_of(root / "proc/self/mountinfo")) {
    // "40 36 0:36 TOP MOUNT-POINT rw,relatime [optional fields] - TYPE source OPTIONS"
    const std::vector<std::string_view> fields = split_at(line, " ");
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (member.is_version_1 ? type != "cgroup" || !lists_memory(fields.back()) : type != "cgroup2") continue;
    const fs::path below_top = member.cgroup.lexically_relative(unescaped(fields[3]));
    if (below_top.empty() || *below_top.begin() == "..") continue;
    std::vector<fs::path> folders = {root / unescaped(fields[4]).relative_path()};
    for (const fs::path& name : below_top) folders.push_back(folders.back() / name);
    return folders;
  }
  return {};
}

}  // namespace

std::optional<int64_t> cgroup_limit_bytes(const fs::path& root) {
  // Version 1 also tells the limit that comes from cgroups that are out of sight.
  constexpr std::string_view kInherited = "hierarchical_memory_limit ";
  std::optional<int64_t> lowest;
  const auto heed = [&lowest](std::string_view text) {
    if (const auto bytes = to_integer(text); bytes > 0) lowest = std::min(*bytes, lowest.value_or(*bytes));
  };
  const Membership member = find_membership(root);
  for (const fs::path& folder : visible_folders(root, member)) {
    for (const std::string& line :
         lines_of(folder / (member.is_version_1 ? "memory.limit_in_bytes" : "memory.max")))
      heed(line);
    for (const std::string& line : lines_of(folder / "memory.stat")) {
      if (line.starts_with(kInherited)) heed(line.substr(kInherited.size()));
    }
  }
  return lowest;
}

}  // namespace rk
