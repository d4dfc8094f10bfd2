#include "features/admin/command_info/command_info.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

// By bit.
constexpr std::string_view kFlagNames[] = {"write",
                                           "readonly",
                                           "denyoom",
                                           "module",
                                           "admin",
                                           "pubsub",
                                           "noscript",
                                           "blocking",
                                           "loading",
                                           "stale",
                                           "skip_monitor",
                                           "skip_slowlog",
                                           "asking",
                                           "fast",
                                           "no_auth",
                                           "no_mandatory_keys",
                                           "no_async_loading",
                                           "no_multi",
                                           "movablekeys",
                                           "allow_busy"};
constexpr std::string_view kUseNames[] = {
    "RO",     "RW",     "OW",      "RM",         "access",        "update",
    "insert", "delete", "not_key", "incomplete", "variable_flags"};

void write_bits(Reply& reply, uint64_t bits, std::span<const std::string_view> names,
                std::string_view prefix = "") {
  reply.set(std::popcount(bits));
  for (size_t bit = 0; bit < names.size(); ++bit) {
    if ((bits >> bit & 1) != 0) reply.simple(fmt::format("{}{}", prefix, names[bit]));
  }
}

std::span<const KeySpec> specs_of(const Command& command) {
  return {command.keys.begin(), std::ranges::find(command.keys, KeySpec::Kind::kNone, &KeySpec::kind)};
}

// What clients from before key specifications go by.
struct KeyRange {
  int first = 0;
  int last = 0;
  int step = 0;
  bool movable = false;  // There are keys outside it.
};

KeyRange key_range_of(const Command& command) {
  KeyRange range;
  const auto specs = specs_of(command);
  for (const KeySpec& spec : specs) {
    const bool adjoins = range.first == 0 || spec.index == range.last + 1;
    if (spec.kind != KeySpec::Kind::kRange || (specs.size() > 1 && (spec.step != 1 || !adjoins))) {
      range.movable = true;
      continue;
    }
    if (range.first == 0) range.first = +spec.index;
    range.last = spec.last < 0 ? +spec.last : spec.index + spec.last;
    range.step = +spec.step;
    range.movable |= (spec.use & use::kIncomplete) != 0;
  }
  return range;
}

// Moves the bits from `place` on up by one, and puts `bit` there.
uint32_t insert_bit(uint32_t bits, uint32_t place, bool bit) {
  return (bits & (place - 1)) | (bit ? place : 0) | (bits & ~(place - 1)) << 1;
}

// "module" and "movablekeys" are shown among the flags, although no row has them.
uint32_t shown_flags(const CommandEntry& command, bool movable) {
  const uint32_t own = command.flags & (2 * kWhileBusy - 1);
  return insert_bit(insert_bit(own, kWhileBusy, movable), kAdmin, command.group->module != nullptr);
}

void begin_step(Reply& reply, std::string_view step, std::string_view type, size_t field_count) {
  reply.bulk(step);
  reply.map(2);
  reply.field("type", type);
  reply.bulk("spec");
  reply.map(field_count);
}

void write_key_spec(Reply& reply, const KeySpec& spec) {
  reply.map(3);
  reply.bulk("flags");
  write_key_use(reply, spec.use);
  if (spec.kind == KeySpec::Kind::kUnknown) {
    begin_step(reply, "begin_search", "unknown", 0);
    return begin_step(reply, "find_keys", "unknown", 0);
  }
  if (spec.kind == KeySpec::Kind::kAfterKeyword) {
    begin_step(reply, "begin_search", "keyword", 2);
    reply.field("keyword", spec.keyword);
    reply.field("startfrom", spec.index);
  } else {
    begin_step(reply, "begin_search", "index", 1);
    reply.field("index", spec.index);
  }
  if (spec.kind == KeySpec::Kind::kCounted) {
    begin_step(reply, "find_keys", "keynum", 3);
    reply.field("keynumidx", 0);
    reply.field("firstkey", 1);
    reply.field("keystep", spec.step);
  } else {
    begin_step(reply, "find_keys", "range", 3);
    reply.field("lastkey", spec.last);
    reply.field("keystep", spec.step);
    reply.field("limit", spec.share);
  }
}

}  // namespace

void write_key_use(Reply& reply, uint16_t use) { write_bits(reply, use, kUseNames); }

void write_command_info(Reply& reply, const CommandTable& table, const CommandEntry& command) {
  const KeyRange range = key_range_of(command);
  reply.array(10);
  reply.bulk(command.name);
  reply.integer(command.arity);
  write_bits(reply, shown_flags(command, range.movable), kFlagNames);
  for (const int position : {range.first, range.last, range.step}) reply.integer(position);
  write_bits(reply, command.categories, table.category_names(), "@");
  reply.values(split_at(command.extras.tips, " "), Reply::Shape::kSet);
  reply.set(specs_of(command).size());
  for (const KeySpec& spec : specs_of(command)) write_key_spec(reply, spec);
  if (command.subcommands.empty()) {
    reply.set(0);
  } else {
    reply.array(command.subcommands.size());
  }
  for (const CommandEntry* subcommand : command.subcommands) write_command_info(reply, table, *subcommand);
}

}  // namespace rk
