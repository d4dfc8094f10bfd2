// Reading and writing a hash's fields. Those commands that take FIELDS are in hash_expiry.cpp.

#include <cmath>

#include "redkite/engine/command_table.hpp"
#include "types/common/sampling.hpp"
#include "types/common/scan_options.hpp"
#include "types/hash/fields.hpp"

namespace rk {
namespace {

constexpr Event kHincrby{"hincrby", kHashEvents};
constexpr Event kHincrbyFloat{"hincrbyfloat", kHashEvents};

// Gives the number of new fields.
Result<int64_t> set_fields(Call& call) {
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  auto hash = RK_TRY(edit_hash(call, kHset));
  int64_t added = 0;
  for (size_t i = 2; i < call.arg_count(); i += 2) {
    added += hash->set({call.arg(i), call.arg(i + 1)});
    hash.mention(call.arg(i));
  }
  return added;
}

Status hset(Call& call) { return call.reply().integer(RK_TRY(set_fields(call))); }

Status hmset(Call& call) {
  RK_TRY(set_fields(call));
  return call.reply().ok();
}

Status hsetnx(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHset));
  if (find_field(call, *hash, call.arg(2))) return call.reply().integer(0);
  hash->set({call.arg(2), call.arg(3)});
  hash.mention(call.arg(2));
  return call.reply().integer(1);
}

Status hdel(Call& call) {
  auto hash = RK_TRY(edit_hash(call, kHdel));
  int64_t removed = 0;
  for (const std::string_view name : call.args_from(2)) {
    if (!hash->erase(name)) continue;
    hash.mention(name);
    ++removed;
  }
  return call.reply().integer(removed);
}

// What a counter starts from: the field as it is, or else zero.
Hash::Field counter_field(const Call& call, const Hash& hash) {
  return find_field(call, hash, call.arg(2)).value_or(Hash::Field{StoredText("0")});
}

Status hincrby(Call& call) {
  static constexpr Error kNotCounter{"ERR hash value is not an integer"};
  const int64_t increment = RK_TRY(parse_integer(call.arg(3)));
  auto hash = RK_TRY(edit_hash(call, kHincrby));
  const Hash::Field old = counter_field(call, *hash);
  int64_t value = RK_TRY(parse_integer(old.value, kNotCounter));
  if (__builtin_add_overflow(value, increment, &value)) return err::kOverflow;
  hash->set({call.arg(2), NumberText(value), old.deadline});
  hash.mention(call.arg(2));
  return call.reply().integer(value);
}

Status hincrbyfloat(Call& call) {
  static constexpr Error kNotFinite{"ERR value is NaN or Infinity"};
  static constexpr Error kNotCounter{"ERR hash value is not a float"};
  const std::optional<long double> increment = to_long_double(call.arg(3));
  if (!increment) return err::kNotFloat;
  if (!std::isfinite(*increment)) return kNotFinite;
  auto hash = RK_TRY(edit_hash(call, kHincrbyFloat));
  const Hash::Field old = counter_field(call, *hash);
  const std::optional<long double> value = to_long_double(old.value);
  if (!value) return kNotCounter;
  if (!std::isfinite(*value + *increment)) return err::kNanOrInfinity;
  const std::string sum = to_decimal_text(*value + *increment);
  hash->set({call.arg(2), sum, old.deadline});
  hash.mention(call.arg(2));
  // The result, because another machine may round differently; by HSET, which every server reads, if it will
  // do.
  if (old.deadline == kNever) {
    call.replay_as("HSET", call.arg(1), call.arg(2), sum);
  } else {
    call.replay_as("HSETEX", call.arg(1), "KEEPTTL", "FIELDS", 1, call.arg(2), sum);
  }
  return call.reply().bulk(sum);
}

Status hget(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  return reply_with_value(call.reply(), find_field(call, *hash, call.arg(2)));
}

Status hmget(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const Argv names = call.args_from(2);
  hash->prefetch(names);
  call.reply().array(names.size());
  for (const std::string_view name : names) reply_with_value(call.reply(), find_field(call, *hash, name));
  return kOk;
}

Status hexists(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  return call.reply().integer(find_field(call, *hash, call.arg(2)) ? 1 : 0);
}

Status hstrlen(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const auto field = find_field(call, *hash, call.arg(2));
  return call.reply().integer(field ? field->value.view().size() : 0);
}

size_t count_fields(const Call& call, const Hash& hash) {
  return awaits_sweep(call, hash) ? hash.count_undue(call.now()) : hash.size();
}

Status hlen(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  return call.reply().integer(count_fields(call, *hash));
}

template <bool kNames, bool kValues>
Status list_fields(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const bool awaits = awaits_sweep(call, *hash);
  size_t count = count_fields(call, *hash);
  if (!awaits && hash.exists() && hash->entry()->first_field_deadline() < call.now()) {
    hash->for_each([&](const Element& field) { count -= is_hidden(call, field.deadline); });
  }
  Reply& reply = call.reply();
  reply.header(kNames && kValues ? Reply::Shape::kMap : Reply::Shape::kArray, count);
  const auto add = [&](const Element& field) {
    if (is_hidden(call, field.deadline)) return;
    if (kNames) reply.bulk(field.name);
    if (kValues) reply.bulk(field.value);
  };
  if (awaits) {
    hash->for_each_undue(call.now(), add);
  } else {
    hash->for_each(add);
  }
  return kOk;
}

void sample_fields(const Call& call, const Hash& hash, size_t count, const Sampling& sampling,
                   Hash::Visitor visit) {
  if (!awaits_sweep(call, hash)) return hash.visit_sample(count, sampling.repeats, visit);
  hash.sample_undue(call.now(), count, sampling.repeats ? Hash::Repeats::kYes : Hash::Repeats::kNo, visit);
}

Status hrandfield(Call& call) {
  Reply& reply = call.reply();
  if (call.arg_count() == 2) {
    const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
    if (hash->empty()) return reply.null();
    sample_fields(call, *hash, 1, {}, [&](const Element& field) { reply.bulk(field.name); });
    return kOk;
  }
  const Sampling sampling = RK_TRY(Sampling::parse(Args(call.args_from(2)), "WITHVALUES"));
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const size_t available = sampling.repeats ? hash->size() : count_fields(call, *hash);
  const size_t count = RK_TRY(sampling.count_from(*hash, available));
  if (sampling.with_values) {
    reply.pairs(count);
  } else {
    reply.array(count);
  }
  sample_fields(call, *hash, count, sampling, [&](const Element& field) {
    if (sampling.with_values) reply.pair();
    reply.bulk(field.name);
    if (sampling.with_values) reply.bulk(field.value);
  });
  return kOk;
}

Status hscan(Call& call) {
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(2)));
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  // As in Redis, the options of an absent key go unchecked.
  const ScanOptions options =
      RK_TRY(parse_scan_options(Args(hash.exists() ? call.args_from(3) : Argv()), Type::kHash));
  return reply_with_page(call.reply(), [&](FunctionRef<void(std::string_view)> add) {
    return hash->scan(cursor, options.count, [&](const Element& field) {
      if (is_hidden(call, field.deadline) || !options.matches(field.name)) return;
      add(field.name);
      if (!options.without_values) add(field.value);
    });
  });
}

constexpr uint32_t kReadsField = kRead | kFast | kByMember;
constexpr uint32_t kStoresField = kWrite | kGrows | kFast | kByMember;
constexpr Command::Extras kAnyOrder{.tips = tips::kUnordered};
constexpr Command::Extras kByChance{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"hset", hset, min_words(4), kStoresField, {key(use::kUpdate)},
     "key field value [field value ...]", "Stores fields in a hash, and counts the new ones."},
    {"hmset", hmset, min_words(4), kStoresField, {key(use::kUpdate)},
     "key field value [field value ...]", "An old form of HSET that answers OK."},
    {"hsetnx", hsetnx, exactly(4), kStoresField, {key(use::kInsert)},
     "key field value", "Stores a field if it is absent."},
    {"hdel", hdel, min_words(3), kWrite | kFast | kByMember, {key(use::kRemove)},
     "key field [field ...]", "Deletes fields. A hash that becomes empty is deleted."},
    {"hincrby", hincrby, exactly(4), kStoresField, {key(use::kReadUpdate)},
     "key field increment", "Adds an integer to a field."},
    {"hincrbyfloat", hincrbyfloat, exactly(4), kStoresField | kRewritten, {key(use::kReadUpdate)},
     "key field increment", "Adds a decimal number to a field."},
    {"hget", hget, exactly(3), kReadsField, {key(use::kRead)},
     "key field", "Gives a field's value."},
    {"hmget", hmget, min_words(3), kReadsField, {key(use::kRead)},
     "key field [field ...]", "Gives the values of several fields."},
    {"hexists", hexists, exactly(3), kReadsField, {key(use::kPeek)},
     "key field", "Tells whether a hash has a field."},
    {"hstrlen", hstrlen, exactly(3), kReadsField, {key(use::kPeek)},
     "key field", "Gives the length of a field's value in bytes."},
    {"hlen", hlen, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Counts a hash's fields."},
    {"hgetall", list_fields<true, true>, exactly(2), kRead, {key(use::kRead)},
     "key", "Gives every field with its value.", kAnyOrder},
    {"hkeys", list_fields<true, false>, exactly(2), kRead, {key(use::kRead)},
     "key", "Gives the name of every field.", kAnyOrder},
    {"hvals", list_fields<false, true>, exactly(2), kRead, {key(use::kRead)},
     "key", "Gives the value of every field.", kAnyOrder},
    {"hrandfield", hrandfield, min_words(2), kRead, {key(use::kRead)},
     "key [count [WITHVALUES]]", "Gives random fields; a negative count allows repeats.", kByChance},
    {"hscan", hscan, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
     "Lists a hash's fields and values, a page at a time.", kByChance},
};
// clang-format on

}  // namespace

void add_hash_commands(CommandTable& table) { table.add(Group::kHash, kCommands); }

}  // namespace rk
