#include "features/cluster/bus/nodes_file.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include "features/cluster/state/nodes_text.hpp"

namespace rk::cluster {

NodesFile::NodesFile(const Disk& disk, const Path& path)
    : disk_(disk),
      path_(absolute(path)),
      claim_(Claim::take(disk, path_.parent_path(), path_.filename().string())) {
  if (claim_ == nullptr) {
    throw std::runtime_error(fmt::format(
        "Another server is using {}. Give each cluster node its own `dir` or `cluster-config-file`",
        path_.string()));
  }
  Replacement::remove_abandoned(path_.parent_path(), path_.filename().string());
}

void NodesFile::load(Transport transport, Topology& topology) const {
  if (!is_present(path_)) return;
  const MappedFile file(disk_, path_);
  try {
    if (!file.bytes().empty()) parse_nodes_file(file.bytes(), transport, topology);
  } catch (const std::runtime_error& fault) {
    throw std::runtime_error(fmt::format("{}: {}", path_.string(), fault.what()));
  }
}

void NodesFile::save(std::string_view text) const {
  Replacement file(disk_, path_);
  file.write(text);
  file.commit();
}

}  // namespace rk::cluster
