#include "rdb/packed.hpp"
#include "rdb/streams.hpp"

namespace rk::rdb {
namespace {

void write_id(Output& out, StreamId id) {
  out.length(id.ms);
  out.length(id.seq);
}

void write_raw_id(Output& out, StreamId id) {
  out.fixed(__builtin_bswap64(id.ms));
  out.fixed(__builtin_bswap64(id.seq));
}

void write_idempotency(Output& out, const Idempotency& idempotency) {
  out.length(idempotency.limits().duration_s);
  out.length(idempotency.limits().max_size);
  out.length(idempotency.producers().size());
  for (const auto& [name, producer] : idempotency.producers()) {
    out.string(name);
    out.length(producer->messages.size());
    for (const std::string& message : producer->messages) {
      out.string(message);
      write_id(out, producer->entries.at(message));
    }
  }
  out.length(idempotency.added);
  out.length(idempotency.duplicates);
}

}  // namespace

Code lowest_code_for(const StreamContent& stream, IdempotencyLimits defaults) {
  Code code = kStream;
  const auto need = [&code](Code later, bool needed) { code = needed ? std::max(code, later) : code; };
  need(kStreamWithCounters, stream.entries_added != stream.log.size() || stream.max_deleted_id != StreamId{});
  for (const auto& [group_name, group] : stream.groups) {
    need(kStreamWithCounters, group.entries_read != assumed_entries_read(stream, group.last_delivered));
    need(kStreamWithReleases, group.released_count() > 0);
    for (const auto& [name, number] : group.consumer_numbers()) {
      need(kStreamWithActiveTimes, group.consumer(number).active_at != group.consumer(number).seen_at);
    }
  }
  const Idempotency& records = stream.idempotency;
  need(kStreamWithIdempotency, records.limits() != defaults || records.limits() != IdempotencyLimits{});
  need(kStreamWithIdempotency, !records.producers().empty() || records.added + records.duplicates > 0);
  return code;
}

void write_stream_block(Output& out, const StreamBlock& block) {
  const StreamEntry first = block.at(block.begin());
  const StreamId base = first.id();
  Texts names;
  first.for_each_field([&](std::string_view name, std::string_view) { names.push_back(name); });

  ListpackBuilder listpack;
  listpack.add(static_cast<int64_t>(block.size()));
  listpack.add(int64_t{0});
  listpack.add(std::ssize(names));
  for (const std::string_view name : names) listpack.add(name);
  listpack.add(int64_t{0});
  block.for_each([&](const StreamEntry& entry) {
    const auto count = static_cast<int64_t>(entry.field_count());
    bool shares = count == std::ssize(names);
    auto expected = names.begin();
    entry.for_each_field(
        [&](std::string_view name, std::string_view) { shares = shares && name == *expected++; });
    listpack.add(shares ? kEntrySharesNames : 0);
    listpack.add(static_cast<int64_t>(entry.id().ms - base.ms));
    listpack.add(static_cast<int64_t>(entry.id().seq - base.seq));
    if (!shares) listpack.add(count);
    entry.for_each_field([&](std::string_view name, std::string_view value) {
      if (!shares) listpack.add(name);
      listpack.add(value);
    });
    listpack.add(3 + (shares ? count : 1 + 2 * count));
  });

  out.length(sizeof(StreamId));
  write_raw_id(out, base);
  out.string(listpack.finish());
}

template <class Write>
void StreamTail::add_part(Write write) {
  parts_.emplace_back([write](Output& out) { return write(out), false; });
}

template <class List, class WriteItem>
void StreamTail::add_list(const List& list, size_t count, WriteItem write_item) {
  add_part([count](Output& out) { out.length(count); });
  parts_.emplace_back([item = list.begin(), left = count, write_item](Output& out) mutable {
    constexpr int kItemsPerCall = 256;
    for (int i = 0; i < kItemsPerCall && left > 0; ++i, --left, ++item) write_item(out, *item);
    return left > 0;
  });
}

StreamTail::StreamTail(Code code, const StreamContent& stream) {
  add_part([code, &stream, size = stream.log.size(), first_id = stream.first_id()](Output& out) {
    out.length(size);
    write_id(out, stream.last_id);
    if (code >= kStreamWithCounters) {
      write_id(out, first_id);
      write_id(out, stream.max_deleted_id);
      out.length(stream.entries_added);
    }
    out.length(stream.groups.size());
  });
  for (const auto& [name, group] : stream.groups) add_group(code, name, group);
  if (code >= kStreamWithIdempotency)
    add_part([&stream](Output& out) { write_idempotency(out, stream.idempotency); });
}

void StreamTail::add_group(Code code, const std::string& name, const ConsumerGroup& group) {
  add_part([code, &name, &group](Output& out) {
    out.string(name);
    write_id(out, group.last_delivered);
    if (code >= kStreamWithCounters) out.length(group.entries_read.value_or(UINT64_MAX));
  });
  add_list(group.pending(), group.pending().size(), [](Output& out, const PendingEntry& entry) {
    write_raw_id(out, entry.id);
    out.fixed(entry.delivered_at);
    out.length(entry.deliveries);
  });
  add_part([&group](Output& out) { out.length(group.consumer_numbers().size()); });
  for (const auto& named : group.consumer_numbers()) {
    const Consumer& consumer = group.consumer(named.second);
    add_part([code, &consumer](Output& out) {
      out.string(consumer.name);
      out.fixed(consumer.seen_at);
      if (code >= kStreamWithActiveTimes) out.fixed(consumer.active_at);
    });
    add_list(consumer.pending, consumer.pending.size(), write_raw_id);
  }
  if (code < kStreamWithReleases) return;
  add_list(group.turns(), group.released_count(),
           [](Output& out, const ConsumerGroup::Turn& turn) { write_raw_id(out, turn.id); });
}

bool StreamTail::write_some(Output& out) {
  constexpr size_t kSliceBytes = size_t{64} * 1024;
  const size_t stop = out.buffer.size() + kSliceBytes;
  while (next_part_ < parts_.size() && out.buffer.size() < stop) {
    if (!parts_[next_part_](out)) ++next_part_;
  }
  return next_part_ < parts_.size();
}

}  // namespace rk::rdb
