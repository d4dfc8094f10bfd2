#include "server/net/tcp_peer.hpp"

#include <fmt/format.h>

namespace rk {
namespace {

using asio::ip::tcp;

void set_option(int fd, int level, int name, int value) { setsockopt(fd, level, name, &value, sizeof value); }

}  // namespace

std::string text_of(const tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return endpoint.address().is_v6() ? fmt::format("[{}]:{}", host, endpoint.port())
                                    : fmt::format("{}:{}", host, endpoint.port());
}

void set_tcp_options(int fd, int keepalive_seconds) {
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE, keepalive_seconds > 0 ? 1 : 0);
  if (keepalive_seconds == 0) return;
  set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, keepalive_seconds);
  set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, std::max(keepalive_seconds / 3, 1));
  set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

Peer tcp_peer(int fd, const tcp::endpoint& remote) {
  tcp::endpoint local;
  socklen_t size = local.capacity();
  getsockname(fd, local.data(), &size);
  return {.address = text_of(remote),
          .local_address = text_of(local),
          .fd = fd,
          .is_local = remote.address().is_loopback()};
}

}  // namespace rk
