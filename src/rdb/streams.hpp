// A stream's record: its entries in listpacks, then its counters, groups and idempotency records. Each later
// code adds fields to the one before.
#pragma once

#include "rdb/input.hpp"
#include "rdb/output.hpp"
#include "redkite/types/stream.hpp"

namespace rk::rdb {

// Fills a stream that has just been created.
void read_stream(Input& in, uint8_t code, StreamContent& stream);

// The first code from which a reader gets all of this back.
Code lowest_code_for(const StreamContent& stream, IdempotencyLimits defaults);

// The record is the block count, each block, and the tail. A frozen stream's log shrinks as it is read, so
// `size` and `first_id` are given apart.
void write_stream_block(Output& out, const StreamBlock& block);
void write_stream_tail(Output& out, Code code, const StreamContent& stream, size_t size, StreamId first_id);

// What readers take for a group's entries_read when the record has no counters.
std::optional<uint64_t> assumed_entries_read(const StreamContent& stream, StreamId last_delivered);

}  // namespace rk::rdb
