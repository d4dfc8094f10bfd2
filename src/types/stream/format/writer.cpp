#include "redkite/rdb/packed.hpp"
#include "types/stream/format/format.hpp"

namespace rk::stream_format {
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

Code oldest_code_for(const StreamContent& stream, IdempotencyLimits defaults) {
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

int first_version_with(Code code) {
  if (code == kStreamWithReleases) return 14;
  if (code == kStreamWithIdempotency) return 13;
  if (code == kStreamWithActiveTimes) return 11;
  if (code == kStreamWithCounters) return 10;
  return rdb::kPlainVersion;
}

}  // namespace

rdb::Layout oldest_layout_for(const StreamContent& stream, IdempotencyLimits defaults) {
  const Code code = oldest_code_for(stream, defaults);
  const bool may_be_misread = !stream.log.empty() && stream.last_misread_id >= stream.first_id();
  return {code, may_be_misread ? 14 : first_version_with(code)};
}

void write_stream_block(Output& out, const StreamBlock& block) {
  const StreamEntry first = block.at(block.begin());
  const StreamId base = first.id();
  rdb::Texts names;
  first.for_each_field([&](std::string_view name, std::string_view) { names.push_back(name); });

  rdb::ListpackBuilder listpack;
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

void StreamTail::end_fixed_part() {
  parts_.emplace_back([bytes = std::string(fixed_.buffer.view())](Output& out) {
    out.buffer.append(bytes);
    return false;
  });
  fixed_.buffer.clear();
}

template <class List, class WriteItem>
void StreamTail::add_list(const List& list, size_t count, WriteItem write_item) {
  fixed_.length(count);
  if (count == 0) return;
  end_fixed_part();
  const auto items = std::make_shared<typename List::Lent>(list.lend());  // std::function has to be copyable.
  parts_.emplace_back([items, left = count, write_item](Output& out) mutable {
    constexpr int kItemsPerCall = 256;
    for (int i = 0; i < kItemsPerCall && left > 0; ++i, --left) write_item(out, items->next());
    return left > 0;
  });
}

StreamTail::StreamTail(Code code, const StreamContent& stream) {
  fixed_.length(stream.log.size());
  write_id(fixed_, stream.last_id);
  if (code >= kStreamWithCounters) {
    write_id(fixed_, stream.first_id());
    write_id(fixed_, stream.max_deleted_id);
    fixed_.length(stream.entries_added);
  }
  fixed_.length(stream.groups.size());
  for (const auto& [name, group] : stream.groups) add_group(code, name, group);
  end_fixed_part();
  if (code < kStreamWithIdempotency) return;
  parts_.emplace_back([records = stream.idempotency](Output& out) {
    write_idempotency(out, records);
    return false;
  });
}

void StreamTail::add_group(Code code, const std::string& name, const ConsumerGroup& group) {
  fixed_.string(name);
  write_id(fixed_, group.last_delivered);
  if (code >= kStreamWithCounters) fixed_.length(group.entries_read.value_or(UINT64_MAX));
  add_list(group.pending(), group.pending().size(), [](Output& out, const PendingEntry& entry) {
    write_raw_id(out, entry.id);
    out.fixed(entry.delivered_at);
    out.length(entry.deliveries);
  });
  fixed_.length(group.consumer_numbers().size());
  for (const auto& named : group.consumer_numbers()) {
    const Consumer& consumer = group.consumer(named.second);
    fixed_.string(consumer.name);
    fixed_.fixed(consumer.seen_at);
    if (code >= kStreamWithActiveTimes) fixed_.fixed(consumer.active_at);
    add_list(consumer.pending, consumer.pending.size(), write_raw_id);
  }
  if (code < kStreamWithReleases) return;
  add_list(group.claim_order(), group.released_count(),
           [](Output& out, const ConsumerGroup::ClaimPlace& place) { write_raw_id(out, place.id); });
}

bool StreamTail::write_some(Output& out) {
  const size_t stop = out.buffer.size() + Frozen::kSliceBytes;
  while (!parts_.empty() && out.buffer.size() < stop) {
    if (!parts_.front()(out)) parts_.pop_front();
  }
  return !parts_.empty();
}

}  // namespace rk::stream_format
