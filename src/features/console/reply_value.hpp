// The engine's own RESP3 replies, read back as values.
#pragma once

#include <string_view>
#include <vector>

namespace rk::console {

struct ReplyValue {
  // A map's value for this name. The map must have it.
  const ReplyValue& field(std::string_view name) const;

  bool is_error = false;
  std::string_view text;          // Of a string, a number or an error.
  std::vector<ReplyValue> items;  // Of an array, or a map's names and values in turn.
};

// The values view the bytes. It stops at anything but a whole reply, since a command such as SYNC sends more.
std::vector<ReplyValue> parse_replies(std::string_view bytes);

}  // namespace rk::console
