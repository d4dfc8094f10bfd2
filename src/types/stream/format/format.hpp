// A stream's record: its entries in listpacks, then its counters, groups and idempotency records. Each later
// code adds fields to the one before.
#pragma once

#include <deque>
#include <functional>

#include "redkite/rdb/input.hpp"
#include "redkite/rdb/output.hpp"
#include "redkite/rdb/value_format.hpp"
#include "types/stream/stream.hpp"

namespace rk::stream_format {

using rdb::Code;
using rdb::Input;
using rdb::Output;

inline constexpr Code kStream{15};
inline constexpr Code kStreamWithCounters{19};
inline constexpr Code kStreamWithActiveTimes{21};
inline constexpr Code kStreamWithIdempotency{26};
inline constexpr Code kStreamWithReleases{27};

// The flags of an entry in its listpack.
inline constexpr int64_t kEntryDeleted = 1;
inline constexpr int64_t kEntrySharesNames = 2;

// Fills a stream that has just been created.
void read_stream(Input& in, Code code, StreamContent& stream);

// The oldest from which a reader gets all of this back. `defaults` are the limits of a record that names
// none.
rdb::Layout oldest_layout_for(const StreamContent& stream, IdempotencyLimits defaults);

// The record is the block count, each block, and the tail.
void write_stream_block(Output& out, const StreamBlock& block);

// Pending lists can be long, so the tail is written in slices. It keeps the stream as it was at first.
class StreamTail {
 public:
  StreamTail(Code code, const StreamContent& stream);

  // Returns whether more remains.
  bool write_some(Output& out);

 private:
  // The count, and then that many items from the start of a list.
  template <class List, class WriteItem>
  void add_list(const List& list, size_t count, WriteItem write_item);
  void end_fixed_part();
  void add_group(Code code, const std::string& name, const ConsumerGroup& group);

  Output fixed_{0};                                 // What follows the last list so far.
  std::deque<std::function<bool(Output&)>> parts_;  // Each returns whether more of it remains.
};

// What readers take for a group's entries_read when the record has no counters.
std::optional<uint64_t> assumed_entries_read(const StreamContent& stream, StreamId last_delivered);

}  // namespace rk::stream_format
