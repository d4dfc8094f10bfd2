// nodes.conf on disk. Only one server at a time may use it, since it holds a node's identity and its last
// vote.
#pragma once

#include "features/cluster/state/topology.hpp"
#include "features/persistence/claim.hpp"

namespace rk::cluster {

// Everything throws std::runtime_error, whose text names the file.
class NodesFile {
 public:
  NodesFile(const Disk& disk, const Path& path);

  // Leaves the topology alone if the file is missing or empty.
  void load(Transport transport, Topology& topology) const;
  // After a crash the file has either its old text or all of this.
  void save(std::string_view text) const;

 private:
  const Disk& disk_;
  Path path_;  // Absolute, since CONFIG SET can change `dir`.
  std::unique_ptr<Claim> claim_;
};

}  // namespace rk::cluster
