// The input is what arrives on a link of the cluster bus, at a node that knows three others. It is also tried
// as nodes.conf.

#include <stdexcept>

#include <fmt/format.h>

#include "features/cluster/protocol/participant.hpp"
#include "features/cluster/state/nodes_text.hpp"
#include "features/cluster/wire/codec.hpp"
#include "fuzz/target.hpp"
#include "redkite/base/log.hpp"

namespace rk::test {
namespace {

using namespace cluster;

NodeId id_of(char digit) { return NodeId(kIdLength, digit); }

void require_loadable(std::string_view nodes_file) {
  Topology loaded(id_of('0'));
  parse_nodes_file(nodes_file, Transport::kPlain, loaded);
}

class World final : public Host, public Network {
 public:
  Ms now() const override { return time; }
  UnixMs unix_now() const override { return time; }
  uint64_t random_below(uint64_t /*bound*/) override { return 0; }
  NodeId new_id() override { return fmt::format("{:f>40}", ++ids_); }
  Transport transport() const override { return Transport::kPlain; }
  bool save(std::string_view nodes_file) override {
    require_loadable(nodes_file);
    return true;
  }
  void deliver(MessageType /*type*/, const Publication& /*publication*/) override {}
  ReplicationState replication() const override { return {.data_age = 0}; }
  void follow(const Node* /*primary*/) override {}
  void set_writes_paused(bool /*paused*/) override {}

  void dial(LinkId /*link*/, const NodeAddress& /*address*/) override {}
  void send(LinkId /*link*/, std::string_view bytes) override {
    require(decode(bytes, transport()).ok(), "a node sends only valid messages");
  }
  void close(LinkId /*link*/) override {}
  size_t unsent_bytes(LinkId /*link*/) const override { return 0; }

  Ms time = 0;

 private:
  int ids_ = 0;
};

void fuzz_link(std::string_view input) {
  static Settings all_settings;
  static const ClusterSettings settings(&all_settings);
  Topology topology(id_of('0'));
  parse_nodes_file(
      fmt::format("{} h:1@2 myself,master - 0 0 1 connected 0-9 [1->-{}]\n"
                  "{} h:1@3 master - 0 0 2 connected 10-19\n"
                  "{} h:1@4 slave {} 0 0 2 connected\n"
                  "{} h:1@5 slave {} 0 0 1 connected\n",
                  id_of('a'), id_of('b'), id_of('b'), id_of('c'), id_of('b'), id_of('d'), id_of('a')),
      Transport::kPlain, topology);
  World world;
  Participant node({topology, world, settings}, world);
  // Each message has a link of its own, so that any node may send it.
  while (!input.empty()) {
    auto length = message_length(input);
    const std::string_view bytes = input.substr(0, length.ok() ? *length : input.size());
    input.remove_prefix(bytes.size());
    node.receive(node.link_accepted("h", "h"), bytes);
    world.time += 10'000;
    node.tick();
    node.settle();
    node.flush();
  }
}

void fuzz_nodes_file(std::string_view input) {
  Topology topology(id_of('0'));
  try {
    parse_nodes_file(input, Transport::kPlain, topology);
  } catch (const std::runtime_error&) {
    return;
  }
  require_loadable(print_nodes_file(topology, Transport::kPlain));
}

}  // namespace

void fuzz(std::string_view input) {
  log::set_level(log::Level::kNothing);
  fuzz_link(input);
  fuzz_nodes_file(input);
}

}  // namespace rk::test
