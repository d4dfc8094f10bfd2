// A stream: entries in ID order, and the groups that read them. It is always a box, and stays when empty.
//
// All of its content is one value whose copies share their chunks, and a snapshot takes loans of those.
//
// A loader calls create, then fills in the content that it gets: `log`, the counters, `groups` (consumers
// first, then set_pending, with released entries in their order) and `idempotency`.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "redkite/storage/value_handle.hpp"
#include "types/stream/consumer_group.hpp"
#include "types/stream/idempotency.hpp"
#include "types/stream/log.hpp"

namespace rk {

// What deleting an entry does about the groups that still need it: KEEPREF, DELREF or ACKED.
enum class References { kKeep, kDelete, kRespect };

struct StreamContent {
  // 0-0 if there are no entries.
  StreamId first_id() const { return log.empty() ? StreamId{} : log.front().id(); }
  const ConsumerGroup* find_group(std::string_view name) const;
  // Whether some group has yet to read or acknowledge this ID.
  bool is_needed(StreamId id) const;
  // How many entries the group has yet to read, unless deletions hide that.
  std::optional<uint64_t> lag(const ConsumerGroup& group) const;
  bool can_trim(TrimRule rule, References references) const;

  // `id` must be above last_id.
  void add(StreamId id, StreamFields fields, BlockLimits limits);
  // For an entry that has gone into `log` directly.
  void note_sizes(StreamId id, StreamFields fields);
  // The entry must exist.
  void erase(StreamId id);
  // Takes the ID off every group's pending list.
  void erase_references(StreamId id);
  // The group must exist. A large one is freed in slices.
  void erase_group(std::string_view name);
  Trimmed trim(const TrimRule& rule, References references);
  // Moves the group on to `id`, the first entry that it has not read.
  void advance(ConsumerGroup& group, StreamId id) const;

  StreamLog log;
  StreamId last_id;
  StreamId max_deleted_id;
  uint64_t entries_added = 0;
  ChunkMap<std::string, ConsumerGroup> groups;
  Idempotency idempotency;
  // The last entry that was added with a name or value that older servers would misread in a file.
  std::optional<StreamId> last_misread_id;
};

class Stream : public ValueHandle {
 public:
  static constexpr Type kType = Type::kStream;
  static constexpr bool kVanishesWhenEmpty = false;

  using ValueHandle::ValueHandle;

  static std::string_view encoding() { return "stream"; }
  const StreamContent& content() const;
  size_t size() const { return content().log.size(); }

  // The stream must be absent.
  StreamContent& create(IdempotencyLimits limits);
  // Counts as one change. The stream must exist. This is the same object that content gives.
  StreamContent& change();
  // Counts a change for each entry removed.
  Trimmed trim(const TrimRule& rule, References references);
  // The group must exist. A consumer's being seen is not counted, so that polling leaves a stream unchanged.
  void mark_seen(std::string_view group, ConsumerNumber consumer, UnixMs now);
  // Nor is this, since lapsed records count for nothing already. The stream must exist.
  void sweep_idempotency(UnixMs now);
  ConsumerGroup& change_group(std::string_view name) { return change().groups.find(name)->second; }
};

}  // namespace rk
