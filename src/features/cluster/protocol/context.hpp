// All that the protocol knows of the world. It has no sockets, clock, disk or data of its own, so a test can
// run a hundred nodes in one thread. No function here may call back into the protocol.
#pragma once

#include "features/cluster/settings.hpp"
#include "features/cluster/state/topology.hpp"
#include "features/cluster/wire/message.hpp"
#include "redkite/base/time.hpp"

namespace rk::cluster {

using LinkId = uint64_t;

// Streams of bytes between nodes. What happens to them is reported to Participant.
class Network {
 public:
  virtual void dial(LinkId link, const NodeAddress& address) = 0;
  virtual void send(LinkId link, std::string_view bytes) = 0;
  // Nothing more is reported of this link.
  virtual void close(LinkId link) = 0;
  virtual size_t unsent_bytes(LinkId link) const = 0;

 protected:
  ~Network() = default;
};

struct ReplicationState {
  int64_t offset = 0;
  bool link_is_up = false;
  bool is_loading = false;  // So it has only a part of its data, and a promotion would drop the rest.
  // For how long a replica may have been missing its primary's writes. Nothing if it has never had them.
  std::optional<Ms> data_age;
};

// The server of which the protocol is a part.
class Host {
 public:
  virtual Ms now() const = 0;
  virtual UnixMs unix_now() const = 0;
  virtual uint64_t random_below(uint64_t bound) = 0;
  virtual NodeId new_id() = 0;
  virtual Transport transport() const = 0;

  // Returns true once the text would survive a crash.
  virtual bool save(std::string_view nodes_file) = 0;
  virtual void deliver(MessageType type, const Publication& publication) = 0;

  virtual ReplicationState replication() const = 0;
  // Only Participant::settle calls these two. Each does nothing if it is so already. Null follows nobody.
  virtual void follow(const Node* primary) = 0;
  virtual void set_writes_paused(bool paused) = 0;

 protected:
  ~Host() = default;
};

// Each part of the protocol derives from this, for the sake of short names.
struct Context {
  Node& myself() const { return topology.myself(); }
  bool is_myself(const Node& node) const { return &node == &topology.myself(); }
  Ms now() const { return host.now(); }
  Ms since(Ms then) const { return now() - then; }
  UnixMs to_unix(Ms time) const { return host.unix_now() - since(time); }
  // Bounded, so that its multiples cannot overflow.
  Ms node_timeout() const { return std::min<Ms>(*settings.node_timeout_ms, INT32_MAX); }

  Topology& topology;
  Host& host;
  const ClusterSettings& settings;
};

}  // namespace rk::cluster
