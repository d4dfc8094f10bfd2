// What accepted and outgoing TCP connections share.
#pragma once

#include <string>

#include <asio/ip/tcp.hpp>
#include <unistd.h>

#include "redkite/engine/session.hpp"

namespace rk {

std::string text_of(const asio::ip::tcp::endpoint& endpoint);

// A listening socket passes these on to the connections that it accepts.
void set_tcp_options(int fd, int keepalive_seconds);

Peer tcp_peer(int fd, const asio::ip::tcp::endpoint& remote);

// Closes one of asio's sockets. Its own `close` would leave the file in its epoll set, for as long as any
// other process holds it.
void close_socket(auto& socket) {
  std::error_code not_open;
  const int fd = socket.release(not_open);
  if (!not_open) close(fd);
}

}  // namespace rk
