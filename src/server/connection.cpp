#include "server/connection.hpp"

#include <algorithm>
#include <cerrno>

#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "redkite/engine/engine.hpp"
#include "server/connections.hpp"

namespace rk {
namespace {

iovec part_for(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

bool is_temporary(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

Connection::Connection(Connections& owner, Peer peer)
    : owner_(owner),
      engine_(owner.engine()),
      session_(engine_, this, std::move(peer)),
      fd_(session_.peer.fd),
      awaited_events_(EPOLLIN) {
  owner_.poller().add(fd_, awaited_events_, *this);
}

Connection::~Connection() {
  if (fd_ >= 0) close(fd_);
}

void Connection::on_ready(uint32_t epoll_events) {
  // A long command of this very session may be serving the others meanwhile.
  if (fd_ < 0 || session_.running) return;
  if ((epoll_events & EPOLLOUT) != 0) socket_full_ = false;
  if ((epoll_events & ~EPOLLOUT) != 0) receive();
  session_.may_send() ? settle() : wake();
}

void Connection::wake() {
  if (fd_ >= 0 && !std::exchange(woken_, true)) owner_.settle_later(*this);
}

void Connection::receive() {
  // The rest of a large request goes straight to where it will be parsed, but room grows only with what has
  // arrived. Everything else goes through the shared buffer.
  Buffer& input = session_.input;
  std::span<char> room = owner_.read_buffer();
  const size_t missing =
      session_.progress.needed_bytes - std::min(session_.progress.needed_bytes, input.size());
  const bool in_place = missing >= room.size();
  if (in_place) {
    const size_t size = std::min(missing, std::max(input.size(), input.capacity() / 2));
    room = {input.reserve(size), size};
  }

  const ssize_t count = recv(fd_, room.data(), room.size(), 0);
  if (count <= 0) {
    if (count == 0 && !input_ended_) {
      input_ended_ = true;
    } else if (count == 0 || !is_temporary(errno)) {
      session_.close();
    }
    return;
  }
  ++engine_.stats.reads;
  engine_.stats.bytes_in += count;
  session_.bytes_in += count;
  if (in_place) input.commit(room.data() + count);
  run({room.data(), in_place ? 0 : static_cast<size_t>(count)});
}

void Connection::run(std::string_view bytes) {
  if (session_.closing != Session::Closing::kNo) return;
  engine_.dispatcher.receive(session_, bytes);
  stalled_ = !session_.can_run() && !session_.input.empty();
}

void Connection::resume() {
  resuming_ = false;
  run({});
  wake();
}

size_t Connection::send(std::span<iovec> parts) {
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  const ssize_t count = parts.size() == 1 ? ::send(fd_, parts[0].iov_base, parts[0].iov_len, MSG_NOSIGNAL)
                                          : sendmsg(fd_, &message, MSG_NOSIGNAL);
  if (count < 0 && !is_temporary(errno)) session_.close();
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
  if (socket_full_ || session_.closing != Session::Closing::kNo) return 0;
  iovec parts[] = {part_for(output.view()), part_for(bytes), part_for("\r\n")};
  const size_t sent = send(parts);
  const size_t sent_of_output = std::min(sent, output.size());
  output.consume(sent_of_output);
  return sent - sent_of_output;
}

void Connection::settle() {
  using Closing = Session::Closing;
  if (fd_ < 0) return;
  if (session_.running) return wake();
  Buffer& output = session_.output;
  if (!output.empty() && session_.closing != Closing::kNow) session_.enforce_output_limit();
  if (!output.empty() && session_.closing != Closing::kNow && !socket_full_) {
    if (session_.may_send()) {
      iovec part = part_for(output.view());
      output.consume(send({&part, 1}));
      session_.last_active_at = engine_.now();
    } else {
      wake();
    }
  }
  if (output.empty()) output.release();

  // A client that has stopped sending still gets the replies to what it sent, but nothing waits on its
  // behalf.
  if (input_ended_ && (!stalled_ || session_.blocked || session_.postponed))
    session_.close(Closing::kAfterOutput);
  if (session_.closing == Closing::kNow || (session_.closing == Closing::kAfterOutput && output.empty())) {
    close(std::exchange(fd_, -1));
    return owner_.remove_later(*this);
  }
  if (stalled_ && session_.can_run() && !std::exchange(resuming_, true)) owner_.resume_later(*this);
  wait_for((input_ended_ ? 0U : uint32_t{EPOLLIN}) | (socket_full_ ? uint32_t{EPOLLOUT} : 0U));
}

void Connection::wait_for(uint32_t epoll_events) {
  if (std::exchange(awaited_events_, epoll_events) != epoll_events)
    owner_.poller().change(fd_, epoll_events, *this);
}

}  // namespace rk
