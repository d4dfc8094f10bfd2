#include "socket.hpp"

#include <system_error>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace rk::bench {
namespace {

template <typename T>
void connect_to(int fd, const T& address) {
  check(::connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
}

template <typename T>
void set_option(int fd, int level, int name, const T& value) {
  check(::setsockopt(fd, level, name, &value, sizeof value), "setsockopt");
}

}  // namespace

int check(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

Socket::Socket(const Address& address)
    : Socket(check(::socket(address.transport == "unix" ? AF_UNIX : AF_INET, SOCK_STREAM, 0), "socket")) {
  const timeval patience{.tv_sec = 10};
  set_option(fd_, SOL_SOCKET, SO_RCVTIMEO, patience);
  set_option(fd_, SOL_SOCKET, SO_SNDTIMEO, patience);
  if (address.transport == "unix") {
    sockaddr_un path{.sun_family = AF_UNIX};
    address.place.copy(path.sun_path, sizeof path.sun_path - 1);
    connect_to(fd_, path);
  } else {
    set_option(fd_, IPPROTO_TCP, TCP_NODELAY, 1);
    // Closing by reset leaves no TIME_WAIT, which would use up the machine's ports within a second.
    set_option(fd_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
    connect_to(fd_, sockaddr_in{.sin_family = AF_INET,
                                .sin_port = htons(std::stoi(address.place)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}});
  }
  if (address.transport == "tls") {
    static SSL_CTX* const context = SSL_CTX_new(TLS_client_method());
    tls_.reset(SSL_new(context));
    SSL_set_fd(tls_.get(), fd_);
    if (SSL_connect(tls_.get()) != 1) throw std::runtime_error("the TLS handshake failed");
  }
  check(::fcntl(fd_, F_SETFL, O_NONBLOCK), "fcntl");
}

Socket::~Socket() { ::close(fd_); }

size_t Socket::send(std::string_view bytes) {
  return moved(tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                    : ::send(fd_, bytes.data(), bytes.size(), 0));
}

size_t Socket::receive(std::span<char> buffer) {
  return moved(tls_ ? SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size()))
                    : ::recv(fd_, buffer.data(), buffer.size(), 0));
}

size_t Socket::moved(ssize_t result) const {
  if (result > 0) return result;
  bool must_wait = result < 0 && errno == EAGAIN;
  if (tls_) {
    const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
    must_wait = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }
  if (!must_wait) throw std::runtime_error("the server closed a connection");
  return 0;
}

}  // namespace rk::bench
