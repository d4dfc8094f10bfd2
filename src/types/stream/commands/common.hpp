// What the stream commands share: reading IDs and options, and writing entries.
#pragma once

#include <vector>

#include "redkite/engine/call.hpp"
#include "types/common/replayed.hpp"
#include "types/stream/stream.hpp"

namespace rk::stream {

inline constexpr Error kBadId{"ERR Invalid stream ID specified as stream command argument"};
inline constexpr int64_t kMostDeliveries = INT64_MAX;

inline Result<StreamId> parse_id(std::string_view text) {
  if (const auto id = StreamId::parse(text)) return *id;
  return kBadId;
}
// Also takes "-" and "+".
Result<StreamId> parse_bound(std::string_view text, uint64_t missing_seq = 0);
// Also takes "(" for an end that is left out.
Result<StreamId> parse_range_start(std::string_view text);
Result<IdRange> parse_range(std::string_view start, std::string_view end);

// For a list that must be wholly valid before any of it is used. Then read each word with checked_id.
Status check_ids(Argv words);
inline StreamId checked_id(std::string_view word) {
  const std::optional<StreamId> id = StreamId::parse(word);
  RK_CHECK(id.has_value());
  return *id;
}

// [KEEPREF | DELREF | ACKED], at most once.
bool take_references(Args& args, std::optional<References>& references);

Status no_key_or_group(std::string_view key, std::string_view group, std::string_view context = "");
Status no_such_group(std::string_view key, std::string_view group);

// Opens a stream for bookkeeping that Redis counts as a read.
Result<Edit<Stream>> edit_as_reader(Call& call, std::string_view key);
StreamContent& create(Call& call, Stream& stream);
// For a change that WATCH must not hear of, but that may give a blocked reader something to say.
void wake_readers(Call& call, std::string_view key);

inline Ok reply_id(Reply& reply, StreamId id) { return reply.bulk(StreamIdText(id)); }
// Starts an array that has room for `more` elements after the ID and the fields.
Ok reply_entry(Reply& reply, const StreamEntry& entry, size_t more = 0);
Ok reply_range(Reply& reply, const StreamLog& log, IdRange range, size_t count, bool backwards = false);

}  // namespace rk::stream
