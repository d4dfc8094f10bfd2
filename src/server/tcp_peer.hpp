// What accepted and outgoing TCP connections share.
#pragma once

#include <string>

#include <asio/ip/tcp.hpp>

#include "redkite/engine/session.hpp"

namespace rk {

std::string text_of(const asio::ip::tcp::endpoint& endpoint);

// Sets a connected socket's options, and describes it.
Peer tcp_peer(int fd, const asio::ip::tcp::endpoint& remote, int keepalive_seconds);

}  // namespace rk
