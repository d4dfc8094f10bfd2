#include "server/net/connection.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "features/acl/login.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "server/net/connections.hpp"

namespace rk {
namespace {

constexpr size_t kLargeOutputBytes = size_t{16} * 1024;

// So that one large reply neither holds up the loop nor exists twice.
constexpr size_t kMostEncryptedAtOnce = size_t{256} * 1024;

// A refused TLS client can be told why only after its handshake, but maxclients no longer counts it.
constexpr int64_t kMsToHearRefusal = 1000;

bool may_time_out(const Session& session) {
  return session.kind == ClientClass::kNormal && !session.blocked && !session.postponed && !session.replays &&
         session.idle_timeout_exemptions == 0;
}

iovec part_for(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

bool is_temporary(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

Connection::Connection(Connections& owner, Peer peer, std::unique_ptr<TlsStream> tls)
    : owner_(owner),
      engine_(owner.engine()),
      session_(engine_, this, std::move(peer)),
      tls_(std::move(tls)),
      fd_(session_.peer.fd),
      awaited_events_(EPOLLIN) {
  owner_.poller().add(fd_, awaited_events_, *this);
}

Connection::~Connection() {
  if (fd_ >= 0) close(fd_);
}

void Connection::give_to(std::shared_ptr<Caller> caller) {
  caller_ = std::move(caller);
  if (tls_ == nullptr) caller_->on_open(session_);
  wake();
}

void Connection::on_ready(uint32_t epoll_events) {
  // A long command of this very session may be serving the others meanwhile.
  if (fd_ < 0 || session_.running) return;
  if ((epoll_events & EPOLLOUT) != 0) socket_full_ = false;
  // Small replies leave together at the end of the turn: a client on this machine is then woken once, not for
  // each.
  if (!std::exchange(woken_, true)) owner_.answer_later(*this);
  if ((epoll_events & ~EPOLLOUT) != 0) receive();
  if (session_.output.size() >= kLargeOutputBytes && session_.may_send()) return flush();
  wake();  // A long command may have ended our place in the list, by serving others meanwhile.
}

void Connection::wake() {
  if (fd_ >= 0 && !std::exchange(woken_, true)) owner_.flush_later(*this);
}

void Connection::receive() {
  // The rest of a large request goes straight to where it will be parsed, but room grows only with what has
  // arrived. Everything else goes through the shared buffer.
  Buffer& input = session_.input;
  std::span<char> room = owner_.read_buffer();
  const size_t missing =
      session_.progress.needed_bytes - std::min(session_.progress.needed_bytes, input.size());
  const bool in_place = missing >= room.size() && tls_ == nullptr && caller_ == nullptr;
  if (in_place) {
    const size_t size = std::min(missing, std::max(input.size(), input.capacity() / 2));
    room = {input.reserve(size), size};
  }

  const ssize_t count = recv(fd_, room.data(), room.size(), 0);
  if (count == 0) return end_input();
  if (count < 0) return is_temporary(errno) ? void() : fail(std::strerror(errno));
  ++engine_.stats.reads;
  engine_.stats.bytes_in += count;
  session_.bytes_in += count;
  if (tls_ != nullptr) return decrypt({room.data(), static_cast<size_t>(count)});
  if (in_place) input.commit(room.data() + count);
  run({room.data(), in_place ? 0 : static_cast<size_t>(count)});
}

void Connection::end_input() {
  if (std::exchange(input_ended_, true) || in_handshake() || caller_ != nullptr)
    fail("closed by the other side");
  // At once, or a push later in this turn would hand it an element.
  if (session_.blocked) session_.close(Session::Closing::kAfterOutput);
}

void Connection::run(std::string_view bytes) {
  if (session_.closing != Session::Closing::kNo) return;
  if (caller_ != nullptr) return caller_->on_bytes(bytes);
  engine_.dispatcher.receive(session_, bytes);
  stalled_ = !session_.can_run() && !session_.input.empty();
}

void Connection::end_turn() {
  woken_ = false;
  flush();
}

void Connection::check_timeouts() {
  if (!session_.output.empty()) session_.enforce_output_limit();
  if (session_.closing != Session::Closing::kNo && in_handshake() &&
      engine_.now() - session_.connected_at > kMsToHearRefusal)
    session_.close();
  const int64_t timeout_ms = *engine_.config.timeout * 1000;
  if (timeout_ms > 0 && caller_ == nullptr && may_time_out(session_) &&
      engine_.now() - session_.last_active_at > timeout_ms) {
    log::verbose("Closing client {} at {}: it has been idle for too long", session_.id,
                 session_.peer.address);
    session_.close();
  }
}

void Connection::leave() {
  if (caller_ != nullptr) caller_->on_gone();
  if (woken_ || resuming_) owner_.forget_plans_for(*this);
}

void Connection::resume() {
  resuming_ = false;
  run({});
  wake();
}

size_t Connection::send(std::span<iovec> parts, int flags) {
  flags |= MSG_NOSIGNAL;
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t count = parts.size() == 1 ? ::send(fd_, parts[0].iov_base, parts[0].iov_len, flags)
                                          : sendmsg(fd_, &message, flags);
  if (count < 0 && !is_temporary(errno)) fail(std::strerror(errno));
  const size_t sent = std::max<ssize_t>(count, 0);
  size_t offered = 0;
  for (const iovec& part : parts) offered += part.iov_len;
  socket_full_ = sent < offered;
  ++engine_.stats.writes;
  engine_.stats.bytes_out += sent;
  session_.bytes_out += sent;
  return sent;
}

size_t Connection::send_directly(Buffer& output, std::string_view bytes) {
  if (socket_full_ || tls_ != nullptr || session_.closing != Session::Closing::kNo) return 0;
  iovec parts[] = {part_for(output.view()), part_for(bytes)};
  const size_t sent = send(parts, MSG_MORE);
  const size_t sent_of_output = std::min(sent, output.size());
  output.consume(sent_of_output);
  return sent - sent_of_output;
}

void Connection::flush() {
  using Closing = Session::Closing;
  if (fd_ < 0) return;
  if (session_.running) return wake();
  Buffer& output = session_.output;
  if (!output.empty() && session_.closing != Closing::kNow) session_.enforce_output_limit();
  if (tls_ != nullptr) send_records();
  if (!output.empty() && session_.closing != Closing::kNow && !socket_full_) send_output();
  if (output.empty()) output.release();

  // A client that has stopped sending still gets the replies to what it sent, but nothing waits on its
  // behalf.
  if (input_ended_ && (!stalled_ || session_.blocked || session_.postponed))
    session_.close(Closing::kAfterOutput);
  if (session_.closing == Closing::kNow ||
      (session_.closing == Closing::kAfterOutput && output.empty() && !socket_full_))
    return hang_up();
  if (stalled_ && session_.can_run() && !std::exchange(resuming_, true)) owner_.resume_later(*this);
  wait_for((input_ended_ ? 0U : uint32_t{EPOLLIN}) | (socket_full_ ? uint32_t{EPOLLOUT} : 0U));
}

void Connection::send_output() {
  if (!session_.may_send()) return wake();
  session_.last_active_at = engine_.now();
  if (tls_ != nullptr) return encrypt_output();
  iovec part = part_for(session_.output.view());
  session_.output.consume(send({&part, 1}));
}

void Connection::fail(std::string_view reason) {
  if (caller_ != nullptr) caller_->on_failure(reason);
  session_.close();
}

void Connection::hang_up() {
  if (tls_ != nullptr) {
    tls_->finish();
    send_records();
  }
  close(std::exchange(fd_, -1));
  owner_.remove_later(*this);
}

void Connection::wait_for(uint32_t epoll_events) {
  if (std::exchange(awaited_events_, epoll_events) != epoll_events)
    owner_.poller().change(fd_, epoll_events, *this);
}

void Connection::decrypt(std::string_view bytes) {
  const bool was_in_handshake = in_handshake();
  Buffer plain;
  tls_->decrypt(bytes, plain);
  if (tls_->state() == TlsStream::State::kFailed) {
    // Clients that just go away are no news, but a handshake that fails is what an operator looks for.
    if (was_in_handshake && caller_ == nullptr)
      log::notice("TLS handshake with {} failed: {}", session_.peer.address, tls_->failure());
    return fail(tls_->failure());
  }
  if (was_in_handshake && !in_handshake() && session_.closing == Session::Closing::kNo) end_handshake();
  if (!plain.empty()) run(plain.view());
  if (tls_->peer_has_finished()) end_input();
}

void Connection::end_handshake() {
  if (caller_ != nullptr) return caller_->on_open(session_);
  if (*engine_.config.tls_auth_clients_user == TlsClientUser::kOff) return;
  if (const auto name = tls_->peer_name()) log_in_by_certificate(engine_, session_, *name);
}

void Connection::encrypt_output() {
  if (in_handshake()) return;
  Buffer& output = session_.output;
  const std::string_view piece = output.view().substr(0, kMostEncryptedAtOnce);
  tls_->encrypt(piece);
  if (tls_->state() == TlsStream::State::kFailed) return fail(tls_->failure());
  output.consume(piece.size());
  send_records();
  socket_full_ |= !output.empty();  // The next piece goes when epoll offers the socket again.
}

void Connection::send_records() {
  Buffer& records = tls_->unsent;
  if (records.empty() || socket_full_) return;
  iovec part = part_for(records.view());
  records.consume(send({&part, 1}));
  if (records.empty()) records.release();
}

}  // namespace rk
