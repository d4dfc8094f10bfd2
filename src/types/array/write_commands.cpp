// Commands that change an array.

#include "types/array/commands.hpp"

namespace rk::arrays {
namespace {

constexpr Event kArset{"arset", kArrayEvents};
constexpr Event kArmset{"armset", kArrayEvents};
constexpr Event kArdel{"ardel", kArrayEvents};
constexpr Event kArdelrange{"ardelrange", kArrayEvents};
constexpr Event kArinsert{"arinsert", kArrayEvents};
constexpr Event kArring{"arring", kArrayEvents};
constexpr Event kArseek{"arseek", kArrayEvents};

bool has_room(uint64_t first_index, Argv values) { return values.size() <= kLastIndex + 1 - first_index; }

// Checks every `step`th word after the key, so that a bad index changes nothing.
Status check_indexes(const Call& call, size_t step) {
  for (size_t at = 2; at < call.arg_count(); at += step) RK_TRY(parse_index(call.arg(at)));
  return kOk;
}

Status arset(Call& call) {
  static constexpr Error kOverflow{"ERR array index overflow"};
  const uint64_t index = RK_TRY(parse_index(call.arg(2)));
  if (!has_room(index, call.args_from(3))) return kOverflow;
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArset));
  return call.reply().value(array->set(index, call.args_from(3)));
}

Status armset(Call& call) {
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  RK_TRY(check_indexes(call, 2));
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArmset));
  size_t filled = 0;
  for (size_t at = 2; at < call.arg_count(); at += 2)
    filled += array->set(*parse_index(call.arg(at)), call.args_from(at + 1).first(1));
  return call.reply().value(filled);
}

Status ardel(Call& call) {
  RK_TRY(check_indexes(call, 1));
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArdel));
  size_t erased = 0;
  for (const std::string_view word : call.args_from(2)) {
    const uint64_t index = *parse_index(word);
    erased += array->erase({index, index});
  }
  return call.reply().value(erased);
}

Status ardelrange(Call& call) {
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  RK_TRY(check_indexes(call, 1));
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArdelrange));
  size_t erased = 0;
  for (size_t at = 2; at < call.arg_count(); at += 2)
    erased += array->erase(*parse_range(call.arg(at), call.arg(at + 1)));
  return call.reply().value(erased);
}

Status arinsert(Call& call) {
  static constexpr Error kOverflow{"ERR insert index overflow"};
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArinsert));
  if (!has_room(array->next_insert(), call.args_from(2))) return kOverflow;
  return reply_index(call.reply(), array->insert(call.args_from(2)));
}

Status arring(Call& call) {
  static constexpr Error kBadSize{"ERR invalid size"};
  static constexpr Error kNotPositive{"ERR size must be positive"};
  const int64_t size = RK_TRY(parse_integer(call.arg(2), kBadSize));
  if (size <= 0) return kNotPositive;
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArring));
  return reply_index(call.reply(), array->insert_in_ring(size, call.args_from(3)));
}

Status arseek(Call& call) {
  const uint64_t index = RK_TRY(parse_index(call.arg(2), kLastIndex + 1));
  auto array = RK_TRY(call.edit<Array>(call.arg(1), kArseek));
  if (!array.exists()) return call.reply().integer(0);
  array->seek(index);
  return call.reply().integer(1);
}

// clang-format off
constexpr Command kCommands[] = {
    {"arset", arset, min_words(4), kWrite | kGrows | kFast, {key(use::kUpdate)},
     "key index value [value ...]", "Stores values from an index on, and counts the indexes that were empty."},
    {"armset", armset, min_words(4), kWrite | kGrows | kFast, {key(use::kUpdate)},
     "key index value [index value ...]", "Stores each value at its index, and counts the indexes that were empty."},
    {"ardel", ardel, min_words(3), kWrite | kFast, {key(use::kRemove)},
     "key index [index ...]", "Empties indexes, and counts the elements that went."},
    {"ardelrange", ardelrange, min_words(4), kWrite | kQuick, {key(use::kRemove)},
     "key start end [start end ...]", "Empties ranges of indexes, and counts the elements that went."},
    {"arinsert", arinsert, min_words(3), kWrite | kGrows | kFast, {key(use::kUpdate)},
     "key value [value ...]", "Stores values after the last one inserted, and gives the last index used."},
    {"arring", arring, min_words(4), kWrite | kGrows | kQuick, {key(use::kUpdate)},
     "key size value [value ...]", "Inserts values into a ring of this size, overwriting the oldest."},
    {"arseek", arseek, exactly(3), kWrite | kFast, {key(use::kUpdate)},
     "key index", "Chooses the index that the next insert takes."},
};
// clang-format on

}  // namespace

void add_write_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::arrays
