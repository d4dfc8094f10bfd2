// A stream's consumer group: how far it has read, and the entries delivered but not yet acknowledged.
// A copy shares the pending lists' chunks. Pointers and references die at the group's next change.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/time.hpp"
#include "types/common/sorted_chunks.hpp"
#include "types/stream/id.hpp"

namespace rk {

// Names a consumer within its group, until it is removed.
using ConsumerNumber = uint32_t;
// The owner of an entry that XNACK released.
inline constexpr ConsumerNumber kNobody = UINT32_MAX;

struct Consumer {
  static constexpr UnixMs kNeverActive = -1;

  std::string name;
  ConsumerNumber number = kNobody;
  UnixMs seen_at = 0;
  UnixMs active_at = kNeverActive;
  SortedChunks<StreamId> pending;
};

struct PendingEntry {
  bool released() const { return owner == kNobody; }

  StreamId id;
  UnixMs delivered_at = 0;  // Zero once released.
  uint64_t deliveries = 0;
  ConsumerNumber owner = kNobody;
  uint64_t serial = 0;  // The group sets this, to order the deliveries of one millisecond.
};

class ConsumerGroup {
 public:
  struct ClaimPlace {
    bool released() const { return delivered_at == kReleased; }
    std::pair<UnixMs, uint64_t> order() const { return {delivered_at, serial}; }

    static constexpr UnixMs kReleased = INT64_MIN;
    UnixMs delivered_at;
    uint64_t serial;
    StreamId id;
  };
  using PendingList = SortedChunks<PendingEntry, &PendingEntry::id>;
  using ClaimOrder = SortedChunks<ClaimPlace, &ClaimPlace::order>;

  StreamId last_delivered;
  std::optional<uint64_t> entries_read;

  const PendingList& pending() const { return pending_; }
  const PendingEntry* find_pending(StreamId id) const;
  // The pending entries again: first the released ones in the order of release, then the longest idle.
  const ClaimOrder& claim_order() const { return claim_order_; }
  size_t released_count() const { return released_; }

  // Adds or replaces a pending entry, and puts it last among those of its time.
  void set_pending(PendingEntry entry);
  bool erase_pending(StreamId id);

  // In the order of their names.
  const ChunkMap<std::string, ConsumerNumber>& consumer_numbers() const { return numbers_; }
  const Consumer& consumer(ConsumerNumber number) const { return consumers_[number]; }
  const Consumer* find_consumer(std::string_view name) const;

  // The name must be new.
  ConsumerNumber add_consumer(std::string_view name, UnixMs seen_at,
                              UnixMs active_at = Consumer::kNeverActive);
  void mark_seen(ConsumerNumber number, UnixMs now) { consumers_[number].seen_at = now; }
  void mark_active(ConsumerNumber number, UnixMs now) { consumers_[number].active_at = now; }
  // Its pending entries go too.
  void erase_consumer(ConsumerNumber number);

  size_t memory_bytes() const;
  void compact(Relocator& relocator);
  bool release_some();

 private:
  void link(const PendingEntry& entry);
  void unlink(const PendingEntry& entry);

  PendingList pending_;
  ClaimOrder claim_order_;
  size_t released_ = 0;
  uint64_t next_serial_ = 0;
  ChunkMap<std::string, ConsumerNumber> numbers_;
  ChunkVector<Consumer> consumers_;
  ChunkVector<ConsumerNumber> free_numbers_;
};

}  // namespace rk
