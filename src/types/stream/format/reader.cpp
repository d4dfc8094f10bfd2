#include "redkite/base/numbers.hpp"
#include "redkite/rdb/packed.hpp"
#include "types/stream/format/format.hpp"

namespace rk::stream_format {
namespace {

using rdb::require;
using rdb::Texts;

constexpr const char* kBadBlock = "a block of stream entries is damaged";
constexpr const char* kBadPending = "a group's pending entries do not match its consumers";

StreamId read_id(Input& in) { return {in.length(), in.length()}; }

StreamId raw_id(std::string_view bytes) {
  require(bytes.size() == sizeof(StreamId), kBadBlock);
  return {__builtin_bswap64(load<uint64_t>(bytes.data())),
          __builtin_bswap64(load<uint64_t>(bytes.data() + 8))};
}

StreamId read_raw_id(Input& in) { return raw_id(in.bytes(sizeof(StreamId))); }

// Times are subtracted from the present, which must not overflow.
UnixMs read_time(Input& in) { return std::max(in.fixed<UnixMs>(), Consumer::kNeverActive); }

class BlockItems {
 public:
  explicit BlockItems(const Texts& texts) : rest_(texts) {}

  bool more() const { return !rest_.empty(); }
  StreamFields take(uint64_t count) {
    require(count <= rest_.size(), kBadBlock);
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  uint64_t number() {
    const auto number = to_integer(take(1)[0]);
    require(number.has_value(), kBadBlock);
    return *number;
  }

 private:
  StreamFields rest_;
};

// The live count, deleted count, names and a zero; then each entry's flags, ID, fields and item count.
void read_block(StreamId base, const Texts& texts, StreamContent& stream) {
  StreamLog& log = stream.log;
  BlockItems items(texts);
  const uint64_t live_count = items.number();
  items.number();
  const StreamFields names = items.take(items.number());
  require(items.number() == 0, kBadBlock);

  const size_t size_before = log.size();
  std::optional<StreamId> previous = log.empty() ? std::nullopt : std::optional(log.back().id());
  Texts paired;
  while (items.more()) {
    const uint64_t flags = items.number();
    const StreamId id{base.ms + items.number(), base.seq + items.number()};
    StreamFields fields;
    if ((flags & kEntrySharesNames) != 0) {
      const StreamFields values = items.take(names.size());
      paired.clear();
      for (size_t i = 0; i < names.size(); ++i) paired.insert(paired.end(), {names[i], values[i]});
      fields = paired;
    } else {
      fields = items.take(2 * std::min<uint64_t>(items.number(), UINT32_MAX));
    }
    items.number();
    if ((flags & kEntryDeleted) != 0) continue;
    require(!fields.empty() && (!previous || *previous < id), kBadBlock);
    if (log.size() == size_before) {
      log.append_to_new_block(id, fields);
    } else {
      log.append(id, fields, {});
    }
    stream.note_sizes(id, fields);
    previous = id;
  }
  require(log.size() - size_before == live_count, kBadBlock);
}

void read_pending(Input& in, Code code, ConsumerGroup& group) {
  std::vector<PendingEntry> pending;
  for (size_t left = in.count(); left > 0; --left) {
    const PendingEntry entry{read_raw_id(in), read_time(in), in.length()};
    require(pending.empty() || pending.back().id < entry.id, kBadPending);
    pending.push_back(entry);
  }
  const auto read_unowned = [&]() -> PendingEntry& {
    const StreamId id = read_raw_id(in);
    const auto found = std::ranges::lower_bound(pending, id, std::less(), &PendingEntry::id);
    require(found != pending.end() && found->id == id && found->owner == kNobody, kBadPending);
    return *found;
  };

  for (size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.string();
    require(group.find_consumer(name) == nullptr, "a consumer comes twice");
    const UnixMs seen_at = read_time(in);
    const ConsumerNumber number =
        group.add_consumer(name, seen_at, code >= kStreamWithActiveTimes ? read_time(in) : seen_at);
    for (size_t owned = in.count(); owned > 0; --owned) read_unowned().owner = number;
  }
  for (const PendingEntry& entry : pending) {
    if (!entry.released()) group.set_pending(entry);
  }
  for (size_t left = code >= kStreamWithReleases ? in.count() : 0; left > 0; --left) {
    group.set_pending(read_unowned());
  }
  require(group.pending().size() == pending.size(), kBadPending);
}

void read_idempotency(Input& in, Idempotency& idempotency) {
  const uint64_t duration_s = in.length();
  const uint64_t max_size = in.length();
  require(
      duration_s - 1 < IdempotencyLimits::kLongestDurationS && max_size - 1 < IdempotencyLimits::kLargestSize,
      "an IDMP limit is out of range");
  idempotency.set_limits({static_cast<int64_t>(duration_s), static_cast<int64_t>(max_size)});
  for (size_t producers = in.count(); producers > 0; --producers) {
    const std::string_view producer = in.string();
    for (size_t left = in.count(); left > 0; --left) {
      const std::string_view message = in.string();
      idempotency.record(producer, message, read_id(in));
    }
  }
  idempotency.added = in.length();
  idempotency.duplicates = in.length();
}

}  // namespace

std::optional<uint64_t> assumed_entries_read(const StreamContent& stream, StreamId last_delivered) {
  if (stream.log.empty() || last_delivered == stream.last_id) return stream.log.size();
  if (last_delivered > stream.first_id()) return std::nullopt;
  return last_delivered == stream.first_id() ? 1 : 0;
}

void read_stream(Input& in, Code code, StreamContent& stream) {
  Texts texts;
  for (size_t left = in.count(); left > 0; --left) {
    const auto scratch = std::make_unique_for_overwrite<rdb::Scratch>();
    const StreamId base = raw_id(in.string());
    texts.clear();
    rdb::unpack_listpack(in.string(), *scratch, texts);
    read_block(base, texts, stream);
  }
  require(in.length() == stream.log.size(), "a stream's length is wrong");
  stream.last_id = read_id(in);
  require(stream.log.empty() || stream.log.back().id() <= stream.last_id, "a stream's last ID is too low");
  stream.entries_added = stream.log.size();
  if (code >= kStreamWithCounters) {
    read_id(in);  // The first entry's.
    stream.max_deleted_id = read_id(in);
    stream.entries_added = in.length();
  }

  for (size_t left = in.count(); left > 0; --left) {
    const auto [named, is_new] = stream.groups.try_emplace(std::string(in.string()));
    require(is_new, "a group comes twice");
    ConsumerGroup& group = named->second;
    group.last_delivered = read_id(in);
    if (code < kStreamWithCounters) {
      group.entries_read = assumed_entries_read(stream, group.last_delivered);
    } else if (const uint64_t entries_read = in.length(); entries_read != UINT64_MAX) {
      group.entries_read = entries_read;
    }
    read_pending(in, code, group);
  }
  if (code >= kStreamWithIdempotency) read_idempotency(in, stream.idempotency);
}

}  // namespace rk::stream_format
