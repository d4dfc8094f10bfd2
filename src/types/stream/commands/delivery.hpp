// One consumer's use of a group, in XREADGROUP, XCLAIM or XAUTOCLAIM. What these do depends on the time, so
// a Delivery replicates its outcome instead, as XGROUP, XCLAIM and XACK. It does the last of that when it
// ends.
#pragma once

#include <string>

#include "types/stream/commands/common.hpp"

namespace rk::stream {

inline constexpr Event kCreateConsumer{"xgroup-createconsumer", kStreamEvents, /*quiet=*/true};

inline uint64_t one_more_delivery(const PendingEntry& entry) {
  return entry.deliveries < kMostDeliveries ? entry.deliveries + 1 : entry.deliveries;
}

inline bool has_idled(const PendingEntry& entry, int64_t min_idle_ms, UnixMs now) {
  return entry.released() || min_idle_ms <= 0 || now - entry.delivered_at >= min_idle_ms;
}

class Delivery {
 public:
  // The group must exist. The consumer is created if need be, and marked as seen.
  Delivery(Call& call, Edit<Stream>& stream, std::string_view key, std::string_view group,
           std::string_view consumer);
  Delivery(const Delivery&) = delete;
  ~Delivery();

  const StreamLog& log() const { return content_.log; }
  const ConsumerGroup& group() const { return group_; }
  const Consumer& consumer() const { return group_.consumer(consumer_); }

  // Makes an entry pending for this consumer. It must be in the stream.
  void assign(StreamId id, UnixMs delivered_at, uint64_t deliveries);
  void mark_active() { change().mark_active(consumer_, call_.now()); }
  // For a pending entry that the stream no longer has.
  void drop(StreamId id);
  // `id` is the first entry that the group has not read.
  void advance_to(StreamId id);
  void skip_to(StreamId id);

 private:
  ConsumerGroup& change();
  void replay_claims();

  Call& call_;
  Stream& stream_;
  const StreamContent& content_;
  const std::string_view key_;
  const std::string_view group_name_;
  const ConsumerGroup& group_;
  const StreamId started_at_;
  const bool is_recorded_;
  ConsumerGroup* changing_ = nullptr;
  ConsumerNumber consumer_;

  // The latest run of assignments with one time and count, which make one XCLAIM.
  std::vector<StreamIdText> claimed_;
  std::pair<UnixMs, uint64_t> claimed_with_;
};

}  // namespace rk::stream
