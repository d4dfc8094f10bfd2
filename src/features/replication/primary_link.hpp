// A replica's connection to its primary: greets it, resumes or downloads a snapshot, then follows its stream.
// Whatever goes wrong, it hangs up, says why, and tries again later.
#pragma once

#include <deque>
#include <optional>

#include "features/replication/snapshot_download.hpp"
#include "features/replication/stream_player.hpp"
#include "redkite/config/values.hpp"
#include "redkite/engine/dialer.hpp"

namespace rk {

class PrimaryLink {
 public:
  enum class Stage { kWaiting, kConnecting, kGreeting, kSyncing, kUp };
  enum class Takeover { kNotAsked, kAsking, kAccepted, kRefused };

  // It first connects once the server has loaded its own files.
  PrimaryLink(Engine& engine, PrimaryAddress address, History& history, Replicas& replicas,
              uint64_t& received_bytes);

  const PrimaryAddress& address() const { return address_; }
  Stage stage() const { return stage_; }
  bool is_up() const { return stage_ == Stage::kUp; }
  // Null unless the link is up, and unless a snapshot is arriving.
  StreamPlayer* player() { return player_ ? &*player_ : nullptr; }
  const SnapshotDownload* download() const { return download_ ? &*download_ : nullptr; }

  // For FAILOVER: the other server is still our replica, and PSYNC will ask it to become the primary. A
  // broken connection is no answer, so the link then asks again.
  void ask_to_take_over() { takeover_ = Takeover::kAsking; }
  Takeover takeover() const { return takeover_; }

  size_t unplayed_bytes() const { return is_up() ? input_.size() : 0; }
  int64_t silent_seconds() const;
  // Negative if it has never been up.
  int64_t down_seconds() const;
  int64_t up_seconds() const;
  // Since the stream last brought anything. Nothing if the link has never been up.
  std::optional<int64_t> stale_seconds() const;
  // Between the times that it has been up, and since the last.
  int64_t total_down_seconds() const;
  // Connections tried: since it was last lost, and in all.
  uint64_t recent_attempts() const { return recent_attempts_; }
  uint64_t total_attempts() const { return total_attempts_; }
  const std::string& last_failure() const { return last_failure_; }

 private:
  void connect();
  void greet(Session& session);
  void send_next_request();
  void receive(std::string_view bytes);
  void process_input();
  bool step();
  bool follow_stream();
  bool continue_download();
  void pause_reading(int64_t ms);
  void start_download(const std::string& line);
  std::optional<std::string> take_line();
  void hear_reply(const std::string& line);
  void hear_psync_reply(const std::string& line);
  void hear_refusal(std::string reason);
  void settle_takeover(Takeover answer);
  void finish_download();
  void go_up();
  void each_second();
  void refuse_data(const std::string& reason);
  void lose_connection(std::string reason);
  void hang_up(std::string reason, int64_t pause_ms = 0);

  Engine& engine_;
  const PrimaryAddress address_;
  History& history_;
  Replicas& replicas_;
  uint64_t& received_bytes_;

  Stage stage_ = Stage::kWaiting;
  Takeover takeover_ = Takeover::kNotAsked;
  std::unique_ptr<Outgoing> connection_;
  Session* session_ = nullptr;
  Buffer input_;
  std::deque<std::vector<std::string>> requests_;  // The first awaits its reply.
  std::string snapshot_id_;
  int64_t snapshot_offset_ = 0;
  std::optional<SnapshotDownload> download_;
  SnapshotDownload::DiskUse next_disk_use_ = SnapshotDownload::DiskUse::kBySettings;
  std::optional<StreamPlayer> player_;

  int64_t heard_at_ns_ = 0;
  std::optional<int64_t> last_stream_heard_at_ns_;  // Of the last stream that has ended.
  std::optional<int64_t> changed_at_ns_;            // When it last went up or down.
  int64_t earlier_down_seconds_ = 0;
  uint64_t recent_attempts_ = 0;
  uint64_t total_attempts_ = 0;
  int64_t retry_ms_ = 0;
  int64_t refusal_pause_ms_ = 0;
  std::string last_failure_;
  Timer retry_;
  Timer process_later_;
  Timer each_second_;
};

}  // namespace rk
