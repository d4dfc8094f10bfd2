#include "features/replication/stream_player.hpp"

#include <array>

#include "features/persistence/aof/replay.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

StreamPlayer::StreamPlayer(Engine& engine, Session& session, History& history, Replicas& replicas)
    : engine_(engine),
      session_(session),
      history_(history),
      replicas_(replicas),
      on_command_(engine.hooks.after_command,
                  [this] {
                    if (!session_.last_replay_error.empty()) stop_at_error();
                  }),
      on_synced_(engine.feature<Durability>().synced, [this] {
        if (advance_synced_offset()) send_ack();
      }) {
  session.replays = true;
  session.db = history.selected_db;
  engine.register_session(session);
  mark_journal();
  send_ack();
}

// A replica that evicts lacks keys that its primary's commands may need. A full sync would only fill it
// again.
void StreamPlayer::stop_at_error() {
  if (!*engine_.config.replica_ignore_maxmemory && is_about_the_data(session_.last_replay_error)) {
    session_.last_replay_error.clear();
  } else {
    session_.close();
  }
}

std::optional<std::string> StreamPlayer::play(Buffer& input) {
  playing_ = true;
  const size_t fresh = engine_.dispatcher.run_requests(session_, input.view().substr(queued_bytes_));
  playing_ = false;
  const std::string_view ran = input.view().substr(0, queued_bytes_ + fresh);

  if (!session_.last_replay_error.empty()) {
    const Unit failed = last_unit(ran);
    commit(ran.substr(0, failed.start));
    engine_.journal.cut();
    return fmt::format("cannot apply {}: {}", failed.last_command, session_.last_replay_error);
  }
  const size_t whole = session_.transaction.open ? last_unit(ran).start : ran.size();
  commit(ran.substr(0, whole));
  queued_bytes_ = ran.size() - whole;
  input.consume(whole);
  if (ack_requested_) {
    ack_requested_ = false;
    send_ack();
  }
  return std::nullopt;
}

// Parsing once more here, when it matters, spares every command the bookkeeping.
StreamPlayer::Unit StreamPlayer::last_unit(std::string_view ran) const {
  constexpr size_t kLongestName = 40;
  RequestParser parser;
  Unit unit;
  bool in_transaction = queued_bytes_ > 0;
  for (size_t at = queued_bytes_; at < ran.size(); parser.clear()) {
    if (!in_transaction) unit.start = at;
    ParseProgress progress;
    at += parser.parse(ran.substr(at), {.max_bulk_bytes = INT32_MAX}, progress).size;
    if (parser.words().empty()) continue;
    unit.last_command = uppercase(parser.words().front().substr(0, kLongestName));
    in_transaction = unit.last_command == "MULTI" || (in_transaction && unit.last_command != "EXEC");
  }
  return unit;
}

void StreamPlayer::commit(std::string_view units) {
  if (units.empty()) return;
  engine_.journal.forward(history_.selected_db, units, session_.db);
  history_.selected_db = session_.db;
  replicas_.pass_on(units);
  mark_journal();
}

void StreamPlayer::mark_journal() {
  // If the AOF is never synced, marks would pile up. A later mark can stand in for an earlier one.
  constexpr size_t kMostMarks = 1024;
  if (!*engine_.config.appendonly) unsynced_.clear();
  if (unsynced_.size() == kMostMarks) unsynced_.pop_back();
  unsynced_.push_back({engine_.journal.offset(), history_.offset()});
}

bool StreamPlayer::advance_synced_offset() {
  const int64_t before = synced_offset_;
  const int64_t journal_synced = engine_.feature<Durability>().synced_offset;
  for (; !unsynced_.empty() && unsynced_.front().journal_offset <= journal_synced; unsynced_.pop_front())
    synced_offset_ = unsynced_.front().stream_offset;
  return synced_offset_ != before;
}

void StreamPlayer::send_ack() {
  advance_synced_offset();
  const NumberText applied(history_.offset());
  const NumberText synced(synced_offset_);
  const std::array<std::string_view, 5> words = {"REPLCONF", "ACK", applied, "FACK", synced};
  Buffer message;
  write_command(message, Argv(words).first(synced_offset_ < 0 ? 3 : 5));
  session_.deliver(message.view());
}

}  // namespace rk
