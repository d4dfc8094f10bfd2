// One connection's TLS, from bytes to bytes. It never touches the socket, so a connection reads and writes
// just as a plain one does: one system call for many records, and nothing left inside OpenSSL that epoll
// cannot see.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "redkite/base/memory/buffer.hpp"

struct bio_st;
struct ssl_ctx_st;
struct ssl_st;

namespace rk {

// The first cause in OpenSSL's error queue, which it empties.
std::string take_tls_error();

class TlsStream {
 public:
  enum class Role { kServer, kClient };
  enum class State { kHandshake, kOpen, kFailed };

  TlsStream(ssl_ctx_st& context, Role role);
  TlsStream(const TlsStream&) = delete;
  ~TlsStream();

  State state() const { return state_; }
  const std::string& failure() const { return failure_; }
  bool peer_has_finished() const;
  // The common name in the peer's certificate, if it showed one that we trust.
  std::optional<std::string> peer_name() const;

  // Takes all that has arrived, and appends what it carries to `plain`.
  void decrypt(std::string_view arrived, Buffer& plain);
  // Only while open.
  void encrypt(std::string_view plain);
  void finish();

  // Each of those three may add records to this, for the socket.
  Buffer unsent;

 private:
  static bio_st* new_bio(TlsStream& stream);
  void fail(std::string reason);

  ssl_st* ssl_;
  std::string_view arrived_;
  State state_ = State::kHandshake;
  std::string failure_;
};

}  // namespace rk
