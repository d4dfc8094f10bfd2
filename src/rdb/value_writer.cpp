#include "rdb/value_writer.hpp"

#include "rdb/streams.hpp"
#include "redkite/rdb/format.hpp"
#include "redkite/types/hash.hpp"
#include "redkite/types/list.hpp"
#include "redkite/types/set.hpp"
#include "redkite/types/sorted_set.hpp"

namespace rk::rdb {
namespace {

// Fields' deadlines are written as distances from any time that is no later than the first.
UnixMs base_deadline_of(const Entry& entry) { return entry.boxed() ? entry.box()->next_deadline() : kNever; }

void write_head(Output& out, Code code, UnixMs base_deadline, size_t size) {
  if (code == kTimedHash) out.fixed(base_deadline);
  out.length(size);
}

void write_element(Output& out, Code code, UnixMs base_deadline, const Element& element) {
  if (code == kTimedHash) out.length(element.deadline == kNever ? 0 : element.deadline - base_deadline + 1);
  out.string(element.name);
  if (code == kSortedSet) out.fixed(load<double>(element.value.data()));
  if (code == kHash || code == kTimedHash) out.string(element.value);
}

template <Value T>
void write_collection(Output& out, Code code, const Entry& entry) {
  const View<T> collection(&entry);
  const UnixMs base_deadline = base_deadline_of(entry);
  write_head(out, code, base_deadline, collection->size());
  collection->for_each([&](const Element& element) { write_element(out, code, base_deadline, element); });
}

void write_stream(Output& out, Code code, const StreamContent& stream) {
  out.length(stream.log.block_count());
  for (StreamLog unread = stream.log; !unread.empty();) write_stream_block(out, *unread.pop_block());
  write_stream_tail(out, code, stream, stream.log.size(), stream.first_id());
}

}  // namespace

Code code_for(const Entry& entry, IdempotencyLimits defaults) {
  switch (entry.type()) {
    case Type::kString:
      return kString;
    case Type::kList:
      return kList;
    case Type::kSet:
      return kSet;
    case Type::kSortedSet:
      return kSortedSet;
    case Type::kHash:
      return base_deadline_of(entry) == kNever ? kHash : kTimedHash;
    case Type::kStream:
      break;
  }
  return lowest_code_for(View<Stream>(&entry)->content(), defaults);
}

int first_version_with(Code code) {
  switch (code) {
    case kStreamWithCounters:
      return 10;
    case kStreamWithActiveTimes:
      return 11;
    case kTimedHash:
      return 12;
    case kStreamWithIdempotency:
      return 13;
    case kStreamWithReleases:
      return 14;
    default:
      return kPlainVersion;
  }
}

void write_value(Output& out, Code code, const Entry& entry) {
  switch (entry.type()) {
    case Type::kString:
      return out.string(entry.value());
    case Type::kList:
      return write_collection<List>(out, code, entry);
    case Type::kSet:
      return write_collection<Set>(out, code, entry);
    case Type::kSortedSet:
      return write_collection<SortedSet>(out, code, entry);
    case Type::kHash:
      return write_collection<Hash>(out, code, entry);
    case Type::kStream:
      return write_stream(out, code, View<Stream>(&entry)->content());
  }
}

SlicedValue::SlicedValue(Code code, const Entry& entry)
    : code_(code),
      type_(entry.type()),
      base_deadline_(base_deadline_of(entry)),
      frozen_(entry.box()->freeze()) {}

bool SlicedValue::write_some(Output& out) {
  const bool is_first = !std::exchange(started_, true);
  if (type_ == Type::kStream) return write_some_of_stream(out, is_first);
  if (is_first) write_head(out, code_, base_deadline_, frozen_->size());
  return frozen_->read_some(
      [&](const Element& element) { write_element(out, code_, base_deadline_, element); });
}

bool SlicedValue::write_some_of_stream(Output& out, bool is_first) {
  auto& stream = static_cast<FrozenStream&>(*frozen_);
  if (is_first) {
    first_id_ = stream.content().first_id();
    out.length(stream.content().log.block_count());
  }
  const auto block = stream.read_block();
  block != nullptr ? write_stream_block(out, *block)
                   : write_stream_tail(out, code_, stream.content(), stream.size(), first_id_);
  return block != nullptr;
}

}  // namespace rk::rdb
