#include "features/persistence/transfer/destination.hpp"

#include <algorithm>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "redkite/engine/info.hpp"
#include "redkite/resp/writer.hpp"

namespace rk {
namespace {

constexpr Error kCannotConnect{"IOERR error or timeout connecting to the client"};
constexpr Error kCannotWrite{"IOERR error or timeout writing to target instance"};
constexpr Error kCannotRead{"IOERR error or timeout reading to target instance"};

constexpr size_t kTransferStepBytes = size_t{64} * 1024;

}  // namespace

Status Destination::open(std::unique_ptr<Cipher> cipher, int64_t timeout_ms) {
  cipher_ = std::move(cipher);
  RK_TRY(connect_socket(timeout_ms));
  if (cipher_ != nullptr && !shake_hands().ok()) return kCannotConnect;
  // Each waits for its reply, since no key must be sent if it fails.
  if (!address_.credentials.empty()) {
    std::vector<std::string_view> auth = {"AUTH"};
    auth.insert(auth.end(), address_.credentials.begin(), address_.credentials.end());
    RK_TRY(run(auth));
  }
  return run(std::array<std::string_view, 2>{"SELECT", address_.db});
}

Status Destination::connect_socket(int64_t timeout_ms) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(address_.host.c_str(), address_.port.c_str(), &hints, &first) != 0) return kCannotConnect;
  for (const addrinfo* address = first; address != nullptr && fd_ < 0; address = address->ai_next) {
    fd_ = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    set_timeout(timeout_ms);
    const int on = 1;
    setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(fd_, address->ai_addr, address->ai_addrlen) != 0) disconnect();
  }
  freeaddrinfo(first);
  return fd_ < 0 ? Status(kCannotConnect) : kOk;
}

Status Destination::shake_hands() {
  while (!cipher_->is_open()) {
    RK_TRY(send_records());
    RK_TRY(receive_some());
  }
  return kOk;
}

bool Destination::is_untouched() const {
  pollfd wanted{.fd = fd_, .events = POLLIN};
  return input_.empty() && poll(&wanted, 1, 0) == 0;
}

void Destination::set_timeout(int64_t timeout_ms) const {
  const timeval timeout{timeout_ms / 1000, timeout_ms % 1000 * 1000};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(fd_, SOL_SOCKET, option, &timeout, sizeof timeout);
}

Status Destination::run(Argv words) {
  Buffer request;
  write_command(request, words);
  RK_TRY(send(request.view()));
  return verdict_on(RK_TRY(read_line()));
}

Status Destination::send(std::string_view requests) {
  if (cipher_ == nullptr) return send_raw(requests);
  for (size_t offset = 0; offset < requests.size(); offset += kTransferStepBytes) {
    cipher_->encrypt(requests.substr(offset, kTransferStepBytes));
    RK_TRY(send_records());
  }
  return kOk;
}

Status Destination::send_records() {
  RK_TRY(send_raw(cipher_->unsent().view()));
  cipher_->unsent().release();
  return kOk;
}

Status Destination::send_raw(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::send(fd_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) return kCannotWrite;
    bytes.remove_prefix(count);
  }
  return kOk;
}

Status Destination::receive_some() {
  std::array<char, kTransferStepBytes> bytes;
  const ssize_t count = recv(fd_, bytes.data(), bytes.size(), 0);
  if (count <= 0) return kCannotRead;
  const std::string_view arrived(bytes.data(), count);
  if (cipher_ != nullptr) return cipher_->decrypt(arrived, input_) ? kOk : Status(kCannotRead);
  input_.append(arrived);
  return kOk;
}

Result<std::string> Destination::read_line() {
  constexpr size_t kLongestLine = 65536;
  size_t end = 0;
  while ((end = input_.view().find("\r\n")) == std::string_view::npos) {
    if (input_.size() > kLongestLine) return kCannotRead;
    RK_TRY(receive_some());
  }
  std::string line(input_.view().substr(0, end));
  input_.consume(end + 2);
  if (input_.empty()) input_.release();
  if (!line.starts_with('+') && !line.starts_with('-')) return kCannotRead;
  return line;
}

Status Destination::verdict_on(std::string_view line) {
  return line.starts_with('-') ? fail("ERR Target instance replied with error: {}", line.substr(1)) : kOk;
}

void Destination::disconnect() {
  if (fd_ >= 0) close(std::exchange(fd_, -1));
}

Destinations::Destinations(Engine& engine)
    : engine_(engine),
      on_tick_(engine.hooks.tick, [this] { close_unused(); }),
      on_info_(engine.hooks.info,
               [this](Info& info) { info.add(Info::kStats, "migrate_cached_sockets", idle_.size()); }) {}

Result<std::unique_ptr<Destination>> Destinations::take(Destination::Address address, int64_t timeout_ms) {
  const auto idle = std::ranges::find_if(
      idle_, [&address](const Idle& each) { return each.destination->address() == address; });
  if (idle != idle_.end()) {
    std::unique_ptr<Destination> kept = std::move(idle->destination);
    idle_.erase(idle);
    kept->set_timeout(timeout_ms);
    if (kept->is_untouched()) return kept;
  }
  auto cipher = address.uses_tls ? engine_.feature<Ciphers>().start() : nullptr;
  auto destination = std::make_unique<Destination>(std::move(address));
  RK_TRY(destination->open(std::move(cipher), timeout_ms));
  return destination;
}

void Destinations::keep(std::unique_ptr<Destination> destination) {
  constexpr size_t kMostIdle = 16;
  if (idle_.size() == kMostIdle) idle_.pop_front();
  idle_.push_back({std::move(destination), engine_.clock.steady_ns()});
}

void Destinations::close_unused() {
  constexpr int64_t kLongestIdleNs = 10'000'000'000;
  while (!idle_.empty() && engine_.clock.steady_ns() - idle_.front().since_ns > kLongestIdleNs)
    idle_.pop_front();
}

}  // namespace rk
