#include "redkite/engine/session.hpp"

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

void Transaction::add(CommandEntry& command, Argv argv, uint32_t flags) {
  commands.push_back({&command, argv.size()});
  any_flags |= flags;
  lacking_flags |= ~flags;
  for (const std::string_view word : argv) {
    word_sizes.push_back(word.size());
    bytes.append(word);
    if ((flags & kGrows) != 0) growth_bytes += word.size();
  }
}

void Transaction::clear() {
  open = refused = false;
  any_flags = lacking_flags = 0;
  growth_bytes = 0;
  memory::reset_scratch(commands);
  memory::reset_scratch(word_sizes);
  bytes.release();
}

Session::Session(Engine& engine, Link* link, Peer peer)
    : id(engine.next_session_id()),
      peer(std::move(peer)),
      connected_at(engine.clock.unix_us() / 1000),
      last_active_at(connected_at),
      engine_(engine),
      link_(link) {}

Session::~Session() {
  link_ = nullptr;
  close();
}

void Session::deliver(std::string_view message) {
  if (closing != Closing::kNo) return;
  if (running) return held_messages_.append(message);
  output.append(message);
  wake();
}

void Session::close(Closing when) {
  if (when <= closing) return;
  const bool was_open = closing == Closing::kNo;
  closing = when;
  if (was_open) engine_.unregister_session(*this);
  wake();
}

bool Session::may_send() const {
  const Journal& journal = engine_.journal;
  return !journal.has_pending() && last_write_offset <= journal.replies_allowed_until;
}

size_t Session::read_ahead_limit() const {
  // The end of a connection arrives behind all that was sent before it. A blocked client must be seen to go,
  // or it would be handed an element, so it is read further than a postponed one.
  constexpr size_t kWhileBlocked = size_t{16} << 20;
  constexpr size_t kWhilePostponed = size_t{16} * 1024;
  if (closing != Closing::kNo) return SIZE_MAX;  // What is read is dropped.
  if (blocked) return kWhileBlocked;
  // Many clients write a whole pipeline before they read, and would never come to read if we stopped.
  return !postponed && waits_for_reader() ? SIZE_MAX : kWhilePostponed;
}

size_t Session::buffer_bytes() const {
  return input.capacity() + output.capacity() + output.lent_bytes() + held_messages_.capacity() +
         transaction.bytes.capacity() + transaction.index_bytes();
}

void Session::enforce_output_limit() {
  const OutputLimit& limit = engine_.config.client_output_buffer_limit->of(kind);
  const auto size = static_cast<int64_t>(output.size() + output_queued_elsewhere);
  bool over_for_too_long = false;
  if (limit.soft_bytes != 0 && size >= limit.soft_bytes) {
    const int64_t now_ns = engine_.clock.steady_ns();
    if (!over_soft_limit_since_ns_) over_soft_limit_since_ns_ = now_ns;
    over_for_too_long = (now_ns - *over_soft_limit_since_ns_) / 1'000'000'000 > limit.soft_seconds;
  } else {
    over_soft_limit_since_ns_.reset();
  }
  const bool over_limit = over_for_too_long || (limit.hard_bytes != 0 && size >= limit.hard_bytes);
  if (closing == Closing::kNow || !(over_limit || output_overflowed)) return;
  log::warning("Closing client {} at {}: {} unsent bytes are over {}", id, peer.address, size,
               over_limit ? "client-output-buffer-limit" : "twice proto-max-bulk-len");
  ++engine_.stats.output_limit_disconnections;
  close();
}

size_t Session::longest_reply() const {
  return 2 * std::max<size_t>(*engine_.config.proto_max_bulk_len, size_t{512} << 20);
}

bool Session::Writer::may_grow() {
  const size_t size = session_.output.size();
  const size_t hard_bytes = session_.engine_.config.client_output_buffer_limit->of(session_.kind).hard_bytes;
  const bool over = size > session_.longest_reply() || (hard_bytes != 0 && size >= hard_bytes);
  session_.output_overflowed |= over && session_.replies == Replies::kOn && !session_.replays;
  return !over;
}

Ok Session::Writer::error(const Error& error) {
  session_.engine_.stats.count_error(error);
  if (session_.replays) {
    ++session_.engine_.stats.replay_errors;
    session_.last_replay_error = error.text;
  }
  return RespWriter::error(error);
}

void Session::Writer::append_large(std::string_view bytes) {
  Output& output = session_.output;
  if (output.size() > kUnquestionedBytes && !may_grow()) return;
  if (output.append_loan(bytes)) return;
  if (may_send_directly()) bytes.remove_prefix(session_.link_->send_directly(output.buffer(), bytes));
  output.append(bytes);
}

void Session::Writer::insert_header(size_t offset, std::string_view header) {
  session_.output.insert_in_buffer(offset, header);
}

bool Session::Writer::may_send_directly() const {
  // Only a plain read may answer while it runs: any other command may have something for the journal yet.
  const bool only_reads = session_.running && (session_.last_command->flags & kRead) != 0;
  const bool buffer_is_final = !has_open_header() && session_.output.lent_bytes() == 0;
  return only_reads && buffer_is_final && session_.link_ != nullptr && session_.replies == Replies::kOn &&
         !session_.replays && !session_.output_overflowed && session_.may_send();
}

}  // namespace rk
