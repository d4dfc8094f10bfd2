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
  if (std::exchange(closing, when) == Closing::kNo) engine_.unregister_session(*this);
  wake();
}

bool Session::may_send() const {
  const Journal& journal = engine_.journal;
  return !journal.has_pending() && last_write_offset <= journal.replies_allowed_until;
}

void Session::enforce_output_limit() {
  const OutputLimit& limit = engine_.config.client_output_buffer_limit->of(kind);
  const auto size = static_cast<int64_t>(output.size() + output_queued_elsewhere);
  const bool over_soft = limit.soft_bytes != 0 && size >= limit.soft_bytes;
  over_soft_limit_since_ = over_soft ? std::min(over_soft_limit_since_, engine_.now()) : kNever;
  const bool over_for_too_long =
      over_soft && (engine_.now() - over_soft_limit_since_) / 1000 > limit.soft_seconds;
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
  if (session_.replays) session_.last_replay_error = error.text;
  return RespWriter::error(error);
}

size_t Session::Writer::send_directly(std::string_view bytes) {
  // Only a plain read may answer while it runs: any other command may have something for the journal yet.
  const bool only_reads = session_.running && (session_.last_command->flags & kRead) != 0;
  const bool allowed = only_reads && session_.link_ != nullptr && session_.replies == Replies::kOn &&
                       !session_.replays && !session_.output_overflowed && session_.may_send();
  return allowed ? session_.link_->send_directly(session_.output, bytes) : 0;
}

}  // namespace rk
