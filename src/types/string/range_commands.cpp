// Commands on a part of a string, or on its length.

#include "redkite/engine/command_table.hpp"
#include "types/string/string.hpp"
#include "types/string/string_limit.hpp"

namespace rk {
namespace {

constexpr Event kAppend{"append", kStringEvents};
constexpr Event kSetRange{"setrange", kStringEvents};

Status strlen(Call& call) { return call.reply().value(RK_TRY(call.read<String>(call.arg(1)))->size()); }

Status append(Call& call) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), kAppend));
  if (string->size() + call.arg(2).size() > longest_string(call)) return err::kStringTooLong;
  string->write_at(string->size(), call.arg(2));
  return call.reply().value(string->size());
}

Status setrange(Call& call) {
  static constexpr Error kBadOffset{"ERR offset is out of range"};
  const int64_t offset = RK_TRY(parse_integer(call.arg(2)));
  if (offset < 0) return kBadOffset;
  auto string = RK_TRY(call.edit<String>(call.arg(1), kSetRange));
  if (const std::string_view text = call.arg(3); !text.empty()) {
    if (offset + text.size() > longest_string(call)) return err::kStringTooLong;
    string->write_at(offset, text);
  }
  return call.reply().value(string->size());
}

Status getrange(Call& call) {
  int64_t first = RK_TRY(parse_integer(call.arg(2)));
  int64_t last = RK_TRY(parse_integer(call.arg(3)));
  const std::string_view text = RK_TRY(call.read<String>(call.arg(1)))->view();
  const int64_t size = std::ssize(text);
  if (first < 0 && last < first) return call.reply().bulk("");
  first = first < 0 ? std::max<int64_t>(size + first, 0) : first;
  last = std::min(last < 0 ? std::max<int64_t>(size + last, 0) : last, size - 1);
  return call.reply().bulk(first > last ? "" : text.substr(first, last - first + 1));
}

// clang-format off
constexpr Command kCommands[] = {
    {"strlen", strlen, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Gives a string's length in bytes."},
    {"append", append, exactly(3), kWrite | kGrows | kQuick | kFast, {key(use::kInsert)},
     "key value", "Adds bytes to the end of a string."},
    {"setrange", setrange, exactly(4), kWrite | kGrows | kQuick, {key(use::kUpdate)},
     "key offset value", "Overwrites part of a string, padding it with zeros if need be."},
    {"getrange", getrange, exactly(4), kRead | kQuick, {key(use::kRead)},
     "key start end", "Gives part of a string."},
    {"substr", getrange, exactly(4), kRead | kQuick, {key(use::kRead)},
     "key start end", "An old name of GETRANGE."},
};
// clang-format on

}  // namespace

void add_string_range_commands(CommandTable& table) { table.add(Group::kString, kCommands); }

}  // namespace rk
