#include "server/net/connection.hpp"

#include <algorithm>
#include <array>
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

// Every other piece is a loan of 128 KB or more, so this is more than a socket usually takes.
constexpr size_t kMostPiecesAtOnce = 64;

// So that one large reply neither holds up the loop nor exists twice.
constexpr size_t kMostEncryptedAtOnce = size_t{256} * 1024;

// A refused TLS client can be told why only after its handshake, but maxclients no longer counts it.
constexpr int64_t kMsToHearRefusal = 1000;

bool may_time_out(const Session& session) {
  return session.kind == ClientClass::kNormal && !session.blocked && !session.postponed && !session.replays &&
         session.idle_timeout_exemptions == 0;
}

ssize_t send_several(int fd, std::span<const std::string_view> pieces, int flags) {
  std::array<iovec, kMostPiecesAtOnce> parts;
  for (size_t i = 0; i < pieces.size(); ++i)
    parts[i] = {const_cast<char*>(pieces[i].data()), pieces[i].size()};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = pieces.size()};
  return sendmsg(fd, &message, flags);
}

bool is_temporary(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

Connection::Connection(Connections& owner, Peer peer, std::unique_ptr<TlsStream> tls)
    : owner_(owner),
      engine_(owner.engine()),
      session_(engine_, this, std::move(peer)),
      tls_(std::move(tls)),
      fd_(session_.peer.fd),
      watch_(owner.poller(), fd_, *this),
      own_bytes_(memory::Transient::kBuffers, sizeof *this + (tls_ != nullptr ? sizeof *tls_ : 0)) {}

Connection::~Connection() {
  watch_.stop();
  if (fd_ >= 0) close(fd_);
}

void Connection::give_to(std::shared_ptr<Protocol> protocol) {
  protocol_ = std::move(protocol);
  if (tls_ == nullptr) protocol_->on_open(session_);
  wake();
}

void Connection::on_ready(uint32_t epoll_events) {
  // A long command of this very session may be serving the others meanwhile.
  if (fd_ < 0 || session_.running) return;
  if ((epoll_events & EPOLLOUT) != 0) socket_full_ = false;
  // Small replies leave together at the end of the turn: a client on this machine is then woken once, not for
  // each.
  if (!woken_) owner_.answer_later(*this);
  woken_ = true;
  if ((watch_.events() & EPOLLIN) == 0) {
    hear_of_hang_up(epoll_events);
  } else if (epoll_events != EPOLLOUT) {
    receive();
  }
  plan_reply();
}

void Connection::run_received(std::string_view bytes) {
  if (fd_ < 0) return;
  run(bytes);
  plan_reply();
}

void Connection::plan_reply() {
  if (session_.output.size() >= kLargeOutputBytes && session_.may_send()) return flush();
  wake();  // A long command may have ended our place in the list, by serving others meanwhile.
}

void Connection::wake() {
  if (fd_ < 0) return;
  // At once, so that postponed clients resume in the order in which they came, and none starves.
  resume_if_able();
  if (woken_) return;
  woken_ = true;
  owner_.flush_later(*this);
}

void Connection::receive() {
  const bool may_wait =
      tls_ == nullptr && protocol_ == nullptr && session_.input.empty() && !owner_.is_nested();
  if (!may_wait) owner_.lone_requests().run_all();
  if (fd_ < 0) return;  // One of those took long, and others were served meanwhile.

  // The rest of a large request goes straight to where it will be parsed, but room grows only with what has
  // arrived. Everything else goes through the shared buffer.
  Buffer& input = session_.input;
  std::span<char> room = owner_.read_buffer();
  const size_t missing =
      session_.progress.needed_bytes - std::min(session_.progress.needed_bytes, input.size());
  const bool in_place = missing >= room.size() && tls_ == nullptr && protocol_ == nullptr;
  if (in_place) {
    const size_t size = std::min(missing, std::max(input.size(), input.capacity() / 2));
    room = {input.reserve(size), size};
  }

  const ssize_t count = recv(fd_, room.data(), room.size(), 0);
  if (count == 0) return end_input();
  if (count < 0 && is_temporary(errno)) return;
  if (count < 0) return fail(std::strerror(errno));
  ++engine_.stats.reads;
  engine_.stats.bytes_in += count;
  session_.bytes_in += count;
  const std::string_view bytes(room.data(), count);
  if (may_wait) return owner_.lone_requests().run_soon(*this, bytes);
  if (tls_ != nullptr) return decrypt(bytes);
  if (in_place) input.commit(room.data() + count);
  run(in_place ? std::string_view() : bytes);
}

// For a connection that is not being read.
void Connection::hear_of_hang_up(uint32_t epoll_events) {
  if ((epoll_events & EPOLLERR) != 0) return fail("reset by the other side");
  if ((epoll_events & (EPOLLRDHUP | EPOLLHUP)) == 0) return;
  peer_finished_ = true;
  // At once, or a push later in this turn would hand it an element.
  if (session_.blocked) session_.close(Session::Closing::kAfterOutput);
}

void Connection::end_input() {
  input_ended_ = true;
  if (in_handshake() || protocol_ != nullptr) return fail("closed by the other side");
  hear_of_hang_up(EPOLLRDHUP);
}

void Connection::run(std::string_view bytes) {
  if (session_.closing != Session::Closing::kNo) return;
  if (protocol_ != nullptr) return protocol_->on_bytes(bytes);
  engine_.dispatcher.receive(session_, bytes);
  stalled_ = !session_.can_run() && !session_.input.empty();
}

void Connection::end_turn() {
  woken_ = false;
  flush();
}

void Connection::check_timeouts() {
  session_.enforce_output_limit();  // Also with no output, which ends its time over the soft limit.
  if (session_.closing != Session::Closing::kNo && in_handshake() &&
      engine_.now() - session_.connected_at > kMsToHearRefusal)
    session_.close();
  const int64_t timeout_ms = *engine_.config.timeout * 1000;
  if (timeout_ms > 0 && protocol_ == nullptr && may_time_out(session_) &&
      engine_.now() - session_.last_active_at > timeout_ms) {
    log::verbose("Closing client {} at {}: it has been idle for too long", session_.id,
                 session_.peer.address);
    session_.close();
  }
}

void Connection::leave() {
  if (protocol_ != nullptr) protocol_->on_gone();
  if (woken_ || resuming_) owner_.forget_plans_for(*this);
}

void Connection::resume() {
  resuming_ = false;
  run({});
  wake();
}

size_t Connection::send(std::span<const std::string_view> pieces, int flags) {
  RK_DCHECK(pieces.size() <= kMostPiecesAtOnce);
  flags |= MSG_NOSIGNAL;
  const ssize_t count = pieces.size() == 1 ? ::send(fd_, pieces[0].data(), pieces[0].size(), flags)
                                           : send_several(fd_, pieces, flags);
  if (count < 0 && !is_temporary(errno)) fail(std::strerror(errno));
  const size_t sent = std::max<ssize_t>(count, 0);
  size_t offered = 0;
  for (const std::string_view piece : pieces) offered += piece.size();
  socket_full_ = sent < offered;
  ++engine_.stats.writes;
  engine_.stats.bytes_out += sent;
  session_.bytes_out += sent;
  return sent;
}

size_t Connection::send_directly(Buffer& output, std::string_view bytes) {
  if (socket_full_ || tls_ != nullptr || session_.closing != Session::Closing::kNo) return 0;
  const size_t sent = send(std::array{output.view(), bytes}, MSG_MORE);
  const size_t sent_of_output = std::min(sent, output.size());
  output.consume(sent_of_output);
  return sent - sent_of_output;
}

void Connection::flush() {
  using Closing = Session::Closing;
  if (fd_ < 0) return;
  if (session_.running) return wake();
  Output& output = session_.output;
  if (!output.empty() && session_.closing != Closing::kNow) session_.enforce_output_limit();
  if (tls_ != nullptr) send_records();
  if (!output.empty() && session_.closing != Closing::kNow && !socket_full_) send_output();
  if (output.empty()) output.release();

  // A client that has stopped sending still has its commands run and answered, also those that are postponed.
  // But none may block on its behalf.
  if ((input_ended_ && !stalled_) || (peer_finished_ && session_.blocked))
    session_.close(Closing::kAfterOutput);
  if (session_.closing == Closing::kNow ||
      (session_.closing == Closing::kAfterOutput && output.empty() && !socket_full_))
    return hang_up();
  resume_if_able();
  choose_events();
}

void Connection::resume_if_able() {
  if (!stalled_ || !session_.can_run() || resuming_) return;
  resuming_ = true;
  owner_.resume_later(*this);
}

bool Connection::wants_input() const {
  if (input_ended_ || session_.reading_paused) return false;
  return !stalled_ || session_.input.size() < session_.read_ahead_limit();
}

void Connection::choose_events() {
  uint32_t events = socket_full_ ? uint32_t{EPOLLOUT} : 0;
  if (wants_input()) {
    events |= EPOLLIN;
  } else if (!peer_finished_) {
    events |= EPOLLRDHUP;
  } else if (!socket_full_) {
    events |= EPOLLET;  // Only for errors. Epoll reports a hang-up unasked, and would do so in every turn.
  }
  if (const std::error_code error = watch_.wait_for(events)) {
    log::warning("Closing client {} at {}: epoll_ctl: {}", session_.id, session_.peer.address,
                 error.message());
    fail(error.message());
    hang_up();
  }
}

void Connection::send_output() {
  if (!session_.may_send()) return wake();
  session_.last_active_at = engine_.now();
  if (tls_ != nullptr) return encrypt_output();
  Output& output = session_.output;
  if (output.lent_bytes() == 0) return output.buffer().consume(send(std::array{output.buffer().view()}));
  std::array<std::string_view, kMostPiecesAtOnce> room;
  output.consume(send(output.pieces(room)));
  socket_full_ |= !output.empty();  // Any further pieces go when epoll offers the socket again.
}

void Connection::fail(std::string_view reason) {
  if (protocol_ != nullptr) protocol_->on_failure(reason);
  session_.close();
}

void Connection::hang_up() {
  if (tls_ != nullptr) {
    tls_->finish();
    send_records();
  }
  watch_.stop();
  close(std::exchange(fd_, -1));
  owner_.remove_later(*this);
}

void Connection::decrypt(std::string_view bytes) {
  const bool was_in_handshake = in_handshake();
  Buffer plain;
  tls_->decrypt(bytes, plain);
  if (tls_->state() == TlsStream::State::kFailed) {
    // Clients that just go away are no news, but a handshake that fails is what an operator looks for.
    if (was_in_handshake && protocol_ == nullptr)
      log::notice("TLS handshake with {} failed: {}", session_.peer.address, tls_->failure());
    return fail(tls_->failure());
  }
  if (was_in_handshake && !in_handshake() && session_.closing == Session::Closing::kNo) end_handshake();
  if (!plain.empty()) run(plain.view());
  if (tls_->peer_has_finished()) end_input();
}

void Connection::end_handshake() {
  const bool names_user = *engine_.config.tls_auth_clients_user != TlsClientUser::kOff;
  const auto user = names_user ? tls_->peer_name() : std::nullopt;
  if (protocol_ != nullptr) {
    if (user) protocol_->on_certificate(*user);
    protocol_->on_open(session_);
  } else if (user) {
    log_in_by_certificate(engine_, session_, *user);
  }
}

void Connection::encrypt_output() {
  if (in_handshake()) return;
  Output& output = session_.output;
  for (size_t room = kMostEncryptedAtOnce; room > 0 && !output.empty();) {
    const std::string_view piece = output.view().substr(0, room);
    tls_->encrypt(piece);
    if (tls_->state() == TlsStream::State::kFailed) return fail(tls_->failure());
    output.consume(piece.size());
    room -= piece.size();
  }
  send_records();
  socket_full_ |= !output.empty();  // The next piece goes when epoll offers the socket again.
}

void Connection::send_records() {
  Buffer& records = tls_->unsent;
  if (records.empty() || socket_full_) return;
  records.consume(send(std::array{records.view()}));
  if (records.empty()) records.release();
}

}  // namespace rk
