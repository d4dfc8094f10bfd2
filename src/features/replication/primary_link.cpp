#include "features/replication/primary_link.hpp"

#include <algorithm>

#include "features/replication/seconds.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr size_t kLongestLine = 4096;

// Pauses double between these bounds. After data that we cannot keep, each try costs the primary a snapshot.
constexpr int64_t kShortestRetryMs = 20;
constexpr int64_t kLongestRetryMs = 1000;
constexpr int64_t kShortestRefusalPauseMs = 2000;
constexpr int64_t kLongestRefusalPauseMs = 60'000;

// Past this, the stream waits until the AOF can be written again.
constexpr size_t kMostUnwrittenBytes = size_t{4} << 20;
constexpr int64_t kFailedDiskPauseMs = 100;

// Valkey sends hash fields' deadlines only to a replica of its version 9. Redis refuses the option.
constexpr const char* kValkeyVersion = "9.1.0";

}  // namespace

PrimaryLink::PrimaryLink(Engine& engine, PrimaryAddress address, History& history, Replicas& replicas,
                         uint64_t& received_bytes)
    : engine_(engine),
      address_(std::move(address)),
      history_(history),
      replicas_(replicas),
      received_bytes_(received_bytes),
      retry_(engine.scheduler, [this] { connect(); }),
      process_later_(engine.scheduler, [this] { process_input(); }),
      each_second_(engine.scheduler, [this] { each_second(); }) {
  retry_.start();
}

void PrimaryLink::connect() {
  if (engine_.feature<Durability>().loading) return retry_.start(kShortestRetryMs);
  stage_ = Stage::kConnecting;
  ++recent_attempts_;
  ++total_attempts_;
  heard_at_ns_ = engine_.clock.steady_ns();
  each_second_.start(1000);
  connection_ = engine_.feature<Dialer>().dial(
      address_.host, address_.port,
      {.connected = [this](Session& session) { greet(session); },
       .received = [this](std::string_view bytes) { receive(bytes); },
       .ended = [this](std::string_view why) { lose_connection(std::string(why)); }});
}

void PrimaryLink::greet(Session& session) {
  const Config& config = engine_.config;
  stage_ = Stage::kGreeting;
  session_ = &session;
  if (!config.masterauth->empty()) {
    requests_.push_back({"AUTH", *config.masterauth});
    if (!config.masteruser->empty()) requests_.back() = {"AUTH", *config.masteruser, *config.masterauth};
  }
  int64_t port = *config.replica_announce_port;
  if (port == 0) port = *config.tls_replication && *config.tls_port != 0 ? *config.tls_port : *config.port;
  requests_.push_back({"REPLCONF", "listening-port", std::to_string(port)});
  if (!config.replica_announce_ip->empty())
    requests_.push_back({"REPLCONF", "ip-address", *config.replica_announce_ip});
  requests_.push_back({"REPLCONF", "capa", "eof", "capa", "psync2"});
  requests_.push_back({"REPLCONF", "version", kValkeyVersion});
  requests_.push_back({"PSYNC", "?", "-1"});
  if (history_.is_kept()) requests_.back() = {"PSYNC", history_.id(), std::to_string(history_.offset() + 1)};
  if (takeover_ == Takeover::kAsking) requests_.back().emplace_back("FAILOVER");
  send_next_request();
}

void PrimaryLink::send_next_request() {
  const std::vector<std::string_view> words(requests_.front().begin(), requests_.front().end());
  write_command(session_->output.buffer(), words);
  session_->wake();
}

void PrimaryLink::receive(std::string_view bytes) {
  heard_at_ns_ = engine_.clock.steady_ns();
  received_bytes_ += bytes.size();
  input_.append(bytes);
  // A long command may be serving sockets meanwhile, and the data must stand still for it.
  if (engine_.journal.inside_unit()) return process_later_.start();
  process_input();
}

void PrimaryLink::process_input() {
  process_later_.cancel();
  try {
    while (step()) {
    }
  } catch (const rdb::FormatError& error) {
    refuse_data(fmt::format("cannot load its snapshot: {}", error.what()));
  } catch (const SnapshotDownload::DiskFailure& error) {
    next_disk_use_ = SnapshotDownload::DiskUse::kNone;
    hang_up(fmt::format("cannot keep its snapshot on disk, so the next stays in memory: {}", error.what()));
  }
  if (input_.empty()) input_.release();
  // While work is outstanding, the primary's bytes wait on its side of the socket.
  const bool pauses = process_later_.running();
  if (session_ == nullptr || session_->reading_paused == pauses) return;
  session_->reading_paused = pauses;
  session_->wake();
}

void PrimaryLink::pause_reading(int64_t ms) {
  heard_at_ns_ = engine_.clock.steady_ns();  // The silence is our own doing.
  process_later_.start(ms);
}

// Returns whether another step is worth taking now.
bool PrimaryLink::step() {
  if (download_) return continue_download();
  if (input_.empty()) return false;
  if (player_) return follow_stream();
  const std::optional<std::string> line = take_line();
  if (!line) return false;
  if (line->empty()) return true;  // A primary that keeps us waiting shows that it lives.
  if (stage_ == Stage::kGreeting) {
    hear_reply(*line);
  } else {
    start_download(*line);
  }
  return true;
}

bool PrimaryLink::follow_stream() {
  if (engine_.feature<Durability>().unwritten_bytes > kMostUnwrittenBytes) {
    pause_reading(kFailedDiskPauseMs);
  } else if (const auto failure = player_->play(input_)) {
    replicas_.drop_all();
    history_.forget();
    refuse_data(*failure);
  }
  return false;
}

void PrimaryLink::start_download(const std::string& line) {
  const auto disk_use = std::exchange(next_disk_use_, SnapshotDownload::DiskUse::kBySettings);
  download_.emplace(engine_, line, disk_use, [this] {
    replicas_.drop_all();
    history_.forget();  // Should installing fail half way, the data belongs to neither stream.
  });
}

bool PrimaryLink::continue_download() {
  using Next = SnapshotDownload::Next;
  const Next next = download_->step(input_);
  if (next == Next::kNextTurn) pause_reading(0);
  if (next == Next::kAfterPause) pause_reading(1);
  if (next == Next::kDone) finish_download();
  return next == Next::kDone;
}

std::optional<std::string> PrimaryLink::take_line() {
  const size_t end = input_.view().substr(0, kLongestLine).find('\n');
  if (end == std::string_view::npos) {
    if (input_.size() >= kLongestLine) hang_up("it does not speak Redis's protocol");
    return std::nullopt;
  }
  std::string line(input_.view().substr(0, end));
  input_.consume(end + 1);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

void PrimaryLink::hear_reply(const std::string& line) {
  const std::string name = requests_.front().front();
  if (name == "PSYNC") return hear_psync_reply(line);
  const bool unknown_option = name == "REPLCONF" && line.starts_with("-ERR ");
  if (!line.starts_with('+') && !unknown_option) {
    // A server that does not know AUTH repeats its arguments.
    const bool may_hold_password = name == "AUTH" && line.starts_with("-ERR unknown");
    return hear_refusal(
        fmt::format("it answers {} with {}", name, may_hold_password ? "-ERR unknown" : line));
  }
  requests_.pop_front();
  send_next_request();
}

void PrimaryLink::hear_psync_reply(const std::string& line) {
  const auto words = split_words(line).value_or(std::vector<std::string>());
  const bool has_id = words.size() >= 2 && words[1].size() == History::kIdLength;
  const int64_t offset = words.size() == 3 ? to_integer(words[2]).value_or(-1) : -1;
  if (line.starts_with("+CONTINUE") && history_.is_kept()) {
    if (has_id && words[1] != history_.id()) {
      replicas_.drop_all();
      history_.rename(words[1]);
    }
    settle_takeover(Takeover::kAccepted);
    log::notice("Resuming from the primary at offset {}", history_.offset());
    go_up();
  } else if (line.starts_with("+FULLRESYNC") && has_id && offset >= 0 && offset < INT64_MAX / 2) {
    settle_takeover(Takeover::kAccepted);
    log::notice("Starting a full sync from the primary");
    stage_ = Stage::kSyncing;
    snapshot_id_ = words[1];
    snapshot_offset_ = offset;
  } else {
    hear_refusal("it answers PSYNC with " + line);
  }
}

void PrimaryLink::hear_refusal(std::string reason) {
  settle_takeover(Takeover::kRefused);
  hang_up(std::move(reason));
}

void PrimaryLink::settle_takeover(Takeover answer) {
  if (takeover_ == Takeover::kAsking) takeover_ = answer;
}

void PrimaryLink::finish_download() {
  const uint64_t keys = download_->loaded_keys();
  download_.reset();
  const int db = history_.selected_db;  // The snapshot has just set it.
  history_.restart(snapshot_id_, snapshot_offset_);
  history_.selected_db = db;
  log::notice("Loaded {} keys from the primary", keys);
  if (session_ == nullptr) return hang_up("it went away while its snapshot was being loaded");
  go_up();
}

void PrimaryLink::go_up() {
  earlier_down_seconds_ = total_down_seconds();
  stage_ = Stage::kUp;
  changed_at_ns_ = engine_.clock.steady_ns();
  last_failure_.clear();
  retry_ms_ = 0;
  player_.emplace(engine_, *session_, history_, replicas_);
}

void PrimaryLink::each_second() {
  if (silent_seconds() > *engine_.config.repl_timeout)
    return hang_up("it has been silent for longer than repl-timeout");
  each_second_.start(1000);
  // A primary that has sent its snapshot takes this for a sign of life.
  if (download_ && download_->has_arrived() && session_ != nullptr) {
    session_->output.append("\n");
    session_->wake();
  }
  if (!player_) return;
  player_->send_ack();
  if (seconds_since(engine_.clock, changed_at_ns_.value_or(0)) * 1000 > kLongestRefusalPauseMs)
    refusal_pause_ms_ = 0;
}

void PrimaryLink::refuse_data(const std::string& reason) {
  refusal_pause_ms_ = std::clamp(refusal_pause_ms_ * 2, kShortestRefusalPauseMs, kLongestRefusalPauseMs);
  hang_up(reason, refusal_pause_ms_);
}

void PrimaryLink::lose_connection(std::string reason) {
  if (!download_ || !download_->has_arrived()) return hang_up(std::move(reason));
  session_ = nullptr;
}

void PrimaryLink::hang_up(std::string reason, int64_t pause_ms) {
  if (reason != last_failure_)
    log::warning("The link to the primary at {}:{} is down: {}", address_.host, address_.port, reason);
  last_failure_ = std::move(reason);
  if (is_up()) {
    changed_at_ns_ = engine_.clock.steady_ns();
    last_stream_heard_at_ns_ = heard_at_ns_;
    recent_attempts_ = 0;
  }
  stage_ = Stage::kWaiting;
  player_.reset();
  download_.reset();
  requests_.clear();
  input_.release();
  session_ = nullptr;
  connection_.reset();
  each_second_.cancel();
  process_later_.cancel();
  retry_ms_ = std::clamp(retry_ms_ * 2, kShortestRetryMs, kLongestRetryMs);
  retry_.start(std::max(retry_ms_, pause_ms));
}

int64_t PrimaryLink::silent_seconds() const { return seconds_since(engine_.clock, heard_at_ns_); }

std::optional<int64_t> PrimaryLink::stale_seconds() const {
  if (is_up()) return silent_seconds();
  if (!last_stream_heard_at_ns_) return std::nullopt;
  return seconds_since(engine_.clock, *last_stream_heard_at_ns_);
}

int64_t PrimaryLink::up_seconds() const {
  return is_up() ? seconds_since(engine_.clock, changed_at_ns_.value_or(0)) : 0;
}

int64_t PrimaryLink::total_down_seconds() const {
  return earlier_down_seconds_ + (is_up() ? 0 : std::max<int64_t>(down_seconds(), 0));
}

int64_t PrimaryLink::down_seconds() const {
  return changed_at_ns_ ? seconds_since(engine_.clock, *changed_at_ns_) : -1;
}

}  // namespace rk
