// Commands that read a list, or change it by position or value. Those for its ends are in list_ends.cpp.
#include <algorithm>

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/list/list.hpp"

namespace rk {
namespace {

constexpr Event kLinsert{"linsert", kListEvents};
constexpr Event kLrem{"lrem", kListEvents};
constexpr Event kLset{"lset", kListEvents};
constexpr Event kLtrim{"ltrim", kListEvents};

// Negative indexes count from the back.
std::optional<size_t> resolve_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) return std::nullopt;
  return index < 0 ? size + index : index;
}

struct Part {
  size_t first = 0;
  size_t count = 0;
};

Part resolve_range(int64_t start, int64_t stop, int64_t size) {
  start = start < 0 ? std::max<int64_t>(size + start, 0) : start;
  stop = stop < 0 ? size + stop : std::min(stop, size - 1);
  if (start > stop) return {};
  return {static_cast<size_t>(start), static_cast<size_t>(stop - start + 1)};
}

// A number whose sign tells from which end to count.
struct Directed {
  static Result<Directed> parse(std::string_view text) {
    const int64_t number = RK_TRY(parse_integer_between(text, -INT64_MAX, INT64_MAX));
    return Directed{number < 0 ? End::kBack : End::kFront, static_cast<size_t>(std::abs(number))};
  }

  End from;
  size_t amount;
};

size_t all_if_zero(size_t limit) { return limit == 0 ? SIZE_MAX : limit; }

Status llen(Call& call) { return call.reply().value(RK_TRY(call.read<List>(call.arg(1)))->size()); }

Status lindex(Call& call) {
  const auto list = RK_TRY(call.read<List>(call.arg(1)));
  if (!list.exists()) return call.reply().null();
  const auto index = resolve_index(RK_TRY(parse_integer(call.arg(2))), list->size());
  return index ? call.reply().bulk(list->at(*index)) : call.reply().null();
}

Status lset(Call& call) {
  static constexpr Error kOutOfRange{"ERR index out of range"};
  auto list = RK_TRY(call.edit<List>(call.arg(1), kLset));
  if (!list.exists()) return err::kNoSuchKey;
  const auto index = resolve_index(RK_TRY(parse_integer(call.arg(2))), list->size());
  if (!index) return kOutOfRange;
  list->set(*index, call.arg(3));
  return call.reply().ok();
}

Status lrange(Call& call) {
  const int64_t start = RK_TRY(parse_integer(call.arg(2)));
  const int64_t stop = RK_TRY(parse_integer(call.arg(3)));
  const auto list = RK_TRY(call.read<List>(call.arg(1)));
  const Part part = resolve_range(start, stop, list->size());
  Reply& reply = call.reply();
  reply.array(part.count);
  list->walk(End::kFront, part.first, part.count,
             [&reply](std::string_view element) { reply.bulk(element); });
  return kOk;
}

Status ltrim(Call& call) {
  const int64_t start = RK_TRY(parse_integer(call.arg(2)));
  const int64_t stop = RK_TRY(parse_integer(call.arg(3)));
  auto list = RK_TRY(call.edit<List>(call.arg(1), kLtrim));
  const Part part = resolve_range(start, stop, list->size());
  if (list.exists()) list->keep(part.first, part.count);
  return call.reply().ok();
}

Status linsert(Call& call) {
  const bool after = equals_ignoring_case(call.arg(2), "AFTER");
  if (!after && !equals_ignoring_case(call.arg(2), "BEFORE")) return err::kSyntax;
  auto list = RK_TRY(call.edit<List>(call.arg(1), kLinsert));
  if (!list.exists()) return call.reply().integer(0);
  const std::optional<size_t> pivot = list->find(End::kFront, call.arg(3));
  if (!pivot) return call.reply().integer(-1);
  list->insert(after ? *pivot + 1 : *pivot, call.arg(4));
  return call.reply().value(list->size());
}

Status lrem(Call& call) {
  const Directed limit = RK_TRY(Directed::parse(call.arg(2)));
  auto list = RK_TRY(call.edit<List>(call.arg(1), kLrem));
  return call.reply().value(list->remove(limit.from, all_if_zero(limit.amount), call.arg(3)));
}

struct SearchOptions {
  Directed rank{End::kFront, 1};
  std::optional<size_t> count;
  size_t max_compared = SIZE_MAX;
};

// [RANK rank] [COUNT matches] [MAXLEN length]
Result<SearchOptions> parse_search_options(Args args) {
  static constexpr Error kZeroRank{
      "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to "
      "start from the end of the list"};
  static constexpr Error kBadCount{"ERR COUNT can't be negative"};
  static constexpr Error kBadLength{"ERR MAXLEN can't be negative"};
  SearchOptions options;
  while (args.more()) {
    if (args.take("RANK", 1)) {
      options.rank = RK_TRY(Directed::parse(args.next()));
      if (options.rank.amount == 0) return kZeroRank;
    } else if (args.take("COUNT", 1)) {
      options.count = all_if_zero(RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadCount)));
    } else if (args.take("MAXLEN", 1)) {
      options.max_compared =
          all_if_zero(RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadLength)));
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

Status lpos(Call& call) {
  const SearchOptions options = RK_TRY(parse_search_options(Args(call.args_from(3))));
  const auto list = RK_TRY(call.read<List>(call.arg(1)));
  Reply& reply = call.reply();
  const Reply::Open array = options.count ? reply.open() : Reply::Open{};
  size_t matched = 0;
  size_t given = 0;
  list->search(options.rank.from, std::min(options.max_compared, list->size()), call.arg(2),
               [&](size_t index) {
                 if (++matched < options.rank.amount) return true;
                 reply.value(index);
                 return ++given < options.count.value_or(1);
               });
  if (options.count) return reply.close(array, given);
  return given == 0 ? reply.null() : kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"llen", llen, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Gives a list's length."},
    {"lindex", lindex, exactly(3), kRead | kQuick, {key(use::kRead)},
     "key index", "Gives the element at an index."},
    {"lset", lset, exactly(4), kWrite | kGrows | kQuick, {key(use::kUpdate)},
     "key index element", "Replaces the element at an index."},
    {"lrange", lrange, exactly(4), kRead | kQuick, {key(use::kRead)},
     "key start stop", "Gives part of a list."},
    {"ltrim", ltrim, exactly(4), kWrite | kQuick, {key(use::kRemove)},
     "key start stop", "Keeps only part of a list."},
    {"linsert", linsert, exactly(5), kWrite | kGrows, {key(use::kInsert)},
     "key <BEFORE | AFTER> pivot element", "Adds an element beside the first that equals the pivot."},
    {"lrem", lrem, exactly(4), kWrite, {key(use::kRemove)},
     "key count element", "Removes elements by value: from the back if count is negative, and all if it is 0."},
    {"lpos", lpos, min_words(3), kRead, {key(use::kRead)},
     "key element [RANK rank] [COUNT matches] [MAXLEN length]", "Gives the indexes of matching elements."},
};
// clang-format on

}  // namespace

void add_list_commands(CommandTable& table) { table.add(Group::kList, kCommands); }

}  // namespace rk
