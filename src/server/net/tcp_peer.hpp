// What accepted and outgoing TCP connections share.
#pragma once

#include <string>

#include <asio/ip/tcp.hpp>

#include "redkite/engine/session.hpp"

namespace rk {

std::string text_of(const asio::ip::tcp::endpoint& endpoint);

// A listening socket passes these on to the connections that it accepts.
void set_tcp_options(int fd, int keepalive_seconds);

Peer tcp_peer(int fd, const asio::ip::tcp::endpoint& remote);

}  // namespace rk
