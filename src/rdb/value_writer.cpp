#include "rdb/value_writer.hpp"

#include "rdb/streams.hpp"
#include "redkite/rdb/format.hpp"
#include "types/hash/hash.hpp"
#include "types/list/list.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"
#include "types/string/string.hpp"

namespace rk::rdb {
namespace {

// Fields' deadlines are written as distances from any time that is no later than the first.
UnixMs base_deadline_of(const Entry& entry) { return entry.first_field_deadline(); }

template <Value T>
void write_collection(Output& out, Code code, const Entry& entry) {
  const View<T> collection(&entry);
  const CollectionWriter writer(code, entry);
  writer.write_head(out, collection->size());
  collection->for_each([&](const Element& element) { writer.write_element(out, element); });
}

void write_stream(Output& out, Code code, const StreamContent& stream) {
  out.length(stream.log.block_count());
  for (const Loan<StreamBlock>& block : stream.log.lend_blocks()) write_stream_block(out, *block);
  for (StreamTail tail(code, stream); tail.write_some(out);) {
  }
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
      return out.string(View<String>(&entry)->view());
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

CollectionWriter::CollectionWriter(Code code, const Entry& entry)
    : code_(code), base_deadline_(base_deadline_of(entry)) {}

}  // namespace rk::rdb
