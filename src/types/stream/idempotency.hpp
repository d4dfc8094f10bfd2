// What a stream remembers for XADD's IDMP option: each producer's latest message IDs, and the entries that
// they made. A record lapses when its entry's ID is older than the duration. Lapsed records are swept out at
// most once a second, when the stream next takes such a message or by the IdempotencySweeper. A copy shares
// each producer until one side changes it.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/shared.hpp"
#include "redkite/base/time.hpp"
#include "types/stream/block.hpp"

namespace rk {

struct IdempotencyLimits {
  static constexpr int64_t kLongestDurationS = 86400;
  static constexpr int64_t kLargestSize = 10000;

  bool operator==(const IdempotencyLimits&) const = default;

  int64_t duration_s = 100;
  int64_t max_size = 100;  // Records per producer.
};

// The message ID that IDMPAUTO gives these fields, in whatever order. It is Redis's, since files hold it.
std::string message_id_of(StreamFields fields);

class Idempotency {
  static constexpr size_t kBytesPerRecord = 2 * sizeof(std::string) + 2 * sizeof(StreamId);

 public:
  struct Producer : Shareable {
    size_t memory_bytes() const { return messages.size() * kBytesPerRecord; }

    std::deque<std::string> messages;  // Oldest first.
    StringMap<StreamId> entries;
  };
  struct Census {
    size_t producers = 0;
    size_t messages = 0;
  };

  uint64_t added = 0;
  uint64_t duplicates = 0;

  IdempotencyLimits limits() const { return limits_; }
  // Forgets every record.
  void set_limits(IdempotencyLimits limits);

  // In the order of their names. None is empty.
  const std::map<std::string, Shared<Producer>, std::less<>>& producers() const { return producers_; }
  // These two answer as if `sweep(now)` had run.
  Census census(UnixMs now) const;
  std::optional<StreamId> find(std::string_view producer, std::string_view message, UnixMs now) const;

  // When a sweep will next find something. There must be a record.
  UnixMs next_lapse() const;
  void sweep(UnixMs now);
  // Replaces any record of this message.
  void record(std::string_view producer, std::string_view message, StreamId entry);

  size_t memory_bytes() const { return records_ * kBytesPerRecord; }

 private:
  bool has_lapsed(StreamId entry, UnixMs now) const;
  void forget_oldest(Producer& producer);

  IdempotencyLimits limits_;
  std::map<std::string, Shared<Producer>, std::less<>> producers_;
  size_t records_ = 0;
  UnixMs next_sweep_ = 0;
};

}  // namespace rk
