// A client socket to a server on this machine, over TCP, TLS or a Unix socket. It connects blocking and
// then never blocks. A failure, or the server closing it, throws.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <openssl/ssl.h>

namespace rk::bench {

struct Address {
  std::string transport;  // "tcp", "tls" or "unix".
  std::string place;      // A loopback port, or a path.
};

class Socket {
 public:
  explicit Socket(const Address& address);
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  int fd() const { return fd_; }
  // Both return how many bytes moved: 0 if they would have had to wait.
  size_t send(std::string_view bytes);
  size_t receive(std::span<char> buffer);

 private:
  explicit Socket(int fd) : fd_(fd) {}
  size_t moved(ssize_t result) const;

  int fd_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
};

// Returns a system call's result, or throws its error.
int check(int result, const char* call);

}  // namespace rk::bench
