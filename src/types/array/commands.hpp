// What the files of array commands share.
#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/array/array.hpp"

namespace rk::arrays {

inline constexpr Group kGroup{.name = "array", .title = "Arrays", .category = "array"};

// Like C's strtoull, it allows leading spaces, a plus sign and zeros.
Result<uint64_t> parse_index(std::string_view text, uint64_t highest = kLastIndex);
Result<Range> parse_range(std::string_view start, std::string_view end);
Result<int64_t> parse_limit(std::string_view text);

inline Ok reply_index(Reply& reply, uint64_t index) {
  return index <= INT64_MAX ? reply.value(index) : reply.big_number(NumberText(index));
}

inline Ok reply_cell(Reply& reply, const Cell& cell) {
  Cell::Room room;
  return reply.bulk(cell.text(room));
}

inline Ok reply_item(Reply& reply, const Item& item) {
  reply.array(2);
  reply_index(reply, item.index);
  return reply_cell(reply, item.cell);
}

// Each is defined at the end of its file, after the rows.
void add_write_commands(CommandTable& table);
void add_read_commands(CommandTable& table);
void add_aggregate_commands(CommandTable& table);
void add_grep_commands(CommandTable& table);

}  // namespace rk::arrays
