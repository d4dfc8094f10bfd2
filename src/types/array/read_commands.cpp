// Commands that read an array by index, or describe it.

#include "types/array/commands.hpp"

namespace rk::arrays {
namespace {

Ok reply_at(Reply& reply, const Array& array, uint64_t index) {
  const std::optional<Cell> cell = array.at(index);
  return cell ? reply_cell(reply, *cell) : reply.null();
}

// One reply for each index, with a null for an empty one.
Ok reply_each_index(Reply& reply, const Array& array, Range range) {
  const uint64_t step = range.descends() ? -1 : 1;
  uint64_t next = range.start;
  array.walk(range, [&](const Item& item) {
    for (; next != item.index; next += step) reply.null();
    reply_cell(reply, item.cell);
    next += step;
    return true;
  });
  for (; next != range.end + step; next += step) reply.null();
  return kOk;
}

Status arget(Call& call) {
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  return reply_at(call.reply(), *array, RK_TRY(parse_index(call.arg(2))));
}

Status armget(Call& call) {
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  for (const std::string_view word : call.args_from(2)) RK_TRY(parse_index(word));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view word : call.args_from(2)) reply_at(call.reply(), *array, *parse_index(word));
  return kOk;
}

Status argetrange(Call& call) {
  static constexpr Error kTooWide{"ERR range exceeds maximum of 1000000 items"};
  constexpr uint64_t kWidestRange = 1'000'000;
  const Range range = RK_TRY(parse_range(call.arg(2), call.arg(3)));
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  if (range.size() > kWidestRange) return kTooWide;
  call.reply().array(range.size());
  return reply_each_index(call.reply(), *array, range);
}

Status arscan(Call& call) {
  const Range range = RK_TRY(parse_range(call.arg(2), call.arg(3)));
  size_t limit = SIZE_MAX;
  if (call.arg_count() > 4) {
    if (call.arg_count() != 6) return wrong_arity(call.command());
    if (!equals_ignoring_case(call.arg(4), "LIMIT")) return err::kSyntax;
    limit = RK_TRY(parse_limit(call.arg(5)));
  }
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  size_t left = array->count_in(range, limit);
  Reply& reply = call.reply();
  reply.array(left);
  array->walk(range, [&](const Item& item) {
    reply_item(reply, item);
    return --left > 0;
  });
  return kOk;
}

// Goes back from the last insert, and from index 0 round to the end. Empty indexes count too.
Status arlastitems(Call& call) {
  static constexpr Error kBadCount{"ERR invalid COUNT"};
  const int64_t wanted = RK_TRY(parse_integer(call.arg(2), kBadCount));
  Reply& reply = call.reply();
  if (wanted <= 0) return reply.array(0);
  if (call.arg_count() > 4) return wrong_arity(call.command());
  const bool newest_first = call.arg_count() == 4;
  if (newest_first && !equals_ignoring_case(call.arg(3), "REV")) return err::kSyntax;
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  const size_t count = std::min<size_t>(wanted, array->count());
  reply.array(count);
  if (count == 0) return kOk;

  const auto reply_before = [&](uint64_t end, size_t size) {
    if (size > 0)
      reply_each_index(reply, *array, newest_first ? Range{end - 1, end - size} : Range{end - size, end - 1});
  };
  const uint64_t after_newest = array->next_insert() != 0 ? array->next_insert() : array->length();
  const size_t newer = std::min(count, after_newest);
  if (newest_first) reply_before(after_newest, newer);
  reply_before(array->length(), count - newer);
  if (!newest_first) reply_before(after_newest, newer);
  return kOk;
}

Status arlen(Call& call) {
  return reply_index(call.reply(), RK_TRY(call.read<Array>(call.arg(1)))->length());
}

Status arcount(Call& call) { return call.reply().value(RK_TRY(call.read<Array>(call.arg(1)))->count()); }

Status arnext(Call& call) {
  const uint64_t next = RK_TRY(call.read<Array>(call.arg(1)))->next_insert();
  return next > kLastIndex ? call.reply().null() : reply_index(call.reply(), next);
}

// The runs of one kind.
struct RunFigures {
  size_t runs = 0;
  size_t elements = 0;

  double average_size() const {
    return runs == 0 ? 0 : static_cast<double>(elements) / static_cast<double>(runs);
  }
};

Ok reply_run_figures(Reply& reply, const Array& array) {
  RunFigures dense;
  RunFigures sparse;
  array.walk_runs(kEveryIndex, [&](const Run& run, Positions /*all*/) {
    RunFigures& figures = run.is_dense() ? dense : sparse;
    ++figures.runs;
    figures.elements += run.count();
    return true;
  });
  reply.field("dense-slices", dense.runs);
  reply.field("sparse-slices", sparse.runs);
  reply.field("avg-dense-size", dense.average_size());
  reply.field("avg-dense-fill", dense.runs == 0 ? 0.0 : 1.0);  // A dense run has no gap.
  return reply.field("avg-sparse-size", sparse.average_size());
}

// The fields are Redis's, and its slices are our runs.
Status arinfo(Call& call) {
  Args args(call.args_from(2));
  const bool full = args.take("FULL");
  if (args.more()) return err::kSyntax;
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  if (!array.exists()) return err::kNoSuchKey;
  Reply& reply = call.reply();
  reply.map(full ? 12 : 7);
  reply.field("count", array->count());
  reply.bulk("len");
  reply_index(reply, array->length());
  reply.bulk("next-insert-index");
  reply_index(reply, array->next_insert() > kLastIndex ? 0 : array->next_insert());
  reply.field("slices", array->run_count());
  reply.field("directory-size", array->leaves() != nullptr ? array->run_count() : 0);
  reply.field("super-dir-entries", 0);
  reply.field("slice-size", Run::kMostItems);
  return full ? reply_run_figures(reply, *array) : kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"arget", arget, exactly(3), kRead | kFast, {key(use::kRead)},
     "key index", "Gives the value at an index."},
    {"armget", armget, min_words(3), kRead | kFast, {key(use::kRead)},
     "key index [index ...]", "Gives the values at several indexes."},
    {"argetrange", argetrange, exactly(4), kRead | kQuick, {key(use::kRead)},
     "key start end", "Gives the value at each index of a range, with a null for an empty one."},
    {"arscan", arscan, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key start end [LIMIT limit]", "Gives the elements in a range, each with its index."},
    {"arlastitems", arlastitems, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key count [REV]", "Gives the values inserted last: the oldest first, or with REV the newest."},
    {"arlen", arlen, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives one more than an array's highest index in use."},
    {"arcount", arcount, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Counts an array's elements."},
    {"arnext", arnext, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives the index that the next ARINSERT takes."},
    {"arinfo", arinfo, min_words(2), kRead | kQuick, {key(use::kRead)},
     "key [FULL]", "Describes an array and how it is stored."},
};
// clang-format on

}  // namespace

void add_read_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::arrays
