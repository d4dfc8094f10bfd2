// The memory limit that a container or a service manager has put on this process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace rk {

// The lowest limit of the process's cgroup and of those above it, in either version of cgroups. Version 1
// gives a huge number where there is none. `root` is the folder that holds proc and sys.
std::optional<int64_t> cgroup_limit_bytes(const std::filesystem::path& root = "/");

}  // namespace rk
