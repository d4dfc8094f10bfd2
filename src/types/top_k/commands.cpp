// TOPK.*, with the arguments and replies of Redis 8.

#include "types/sketch/commands.hpp"

#include "redkite/engine/engine.hpp"
#include "types/top_k/top_k.hpp"

namespace rk {
namespace {

constexpr Error kAbsent{"TopK: key does not exist"};

Result<TopK::Shape> parse_shape(Args args) {
  static constexpr Error kBadK{"TopK: invalid k"};
  static constexpr Error kBadWidth{"TopK: invalid width"};
  static constexpr Error kBadDepth{"TopK: invalid depth"};
  static constexpr Error kBadDecay{"TopK: invalid decay value. must be '<= 1' & '> 0'"};
  TopK::Shape shape{.width = 8, .depth = 7, .decay = 0.9};
  shape.k = RK_TRY(parse_integer_between(args.next(), 1, UINT32_MAX, kBadK));
  if (!args.more()) return shape;
  shape.width = RK_TRY(parse_integer_between(args.next(), 1, UINT32_MAX, kBadWidth));
  shape.depth = RK_TRY(parse_integer_between(args.next(), 1, UINT32_MAX, kBadDepth));
  shape.decay = RK_TRY(parse_double(args.next(), kBadDecay));
  if (shape.decay <= 0 || shape.decay > 1) return kBadDecay;
  return shape;
}

Status reserve(Call& call) {
  static constexpr Error kExists{"TopK: key already exists"};
  static constexpr Error kTooLarge{"ERR Insufficient memory to create topk data structure"};
  if (call.arg_count() != 3 && call.arg_count() != 6) return wrong_arity(call.command());
  auto top = call.edit<TopK>(call.arg(1), event::kNone);
  if (!top.ok() || top->exists()) return kExists;
  const TopK::Shape shape = RK_TRY(parse_shape(Args(call.args_from(2))));
  if (shape.bytes() > static_cast<double>(most_reserved_bytes(call))) return kTooLarge;
  (*top)->create(shape);
  return call.reply().ok();
}

Status add(Call& call) {
  auto top = RK_TRY(edit_existing<TopK>(call, kAbsent));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view item : call.args_from(2)) call.reply().value(top->add(item, 1));
  return kOk;
}

// A bad increment ends the array with its error.
Status incrby(Call& call) {
  static constexpr Error kBadIncrement{
      "TopK: increment must be an integer greater or equal to 0                            and smaller or "
      "equal to "
      "100,000"};
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  auto top = RK_TRY(edit_existing<TopK>(call, kAbsent));
  Reply& reply = call.reply();
  const auto open = reply.open();
  size_t count = 0;
  for (Args args(call.args_from(2)); args.more();) {
    const std::string_view item = args.next();
    auto amount = parse_integer_between(args.next(), 0, 100'000, kBadIncrement);
    ++count;
    if (!amount.ok()) {
      reply.error(kBadIncrement);
      break;
    }
    reply.value(top->add(item, *amount));
  }
  return reply.close(open, count);
}

Status query(Call& call) {
  const auto top = RK_TRY(read_existing<TopK>(call, call.arg(1), kAbsent));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view item : call.args_from(2)) call.reply().boolean(top->is_leader(item));
  return kOk;
}

Status count(Call& call) {
  const auto top = RK_TRY(read_existing<TopK>(call, call.arg(1), kAbsent));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view item : call.args_from(2)) call.reply().value(top->estimate(item));
  return kOk;
}

Status list(Call& call) {
  static constexpr Error kBadKeyword{"WITHCOUNT keyword expected"};
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const bool with_counts = call.arg_count() == 3;
  // Redis takes any beginning of the keyword.
  if (with_counts &&
      !equals_ignoring_case(call.arg(2), std::string_view("WITHCOUNT").substr(0, call.arg(2).size())))
    return kBadKeyword;
  const auto leaders = RK_TRY(read_existing<TopK>(call, call.arg(1), kAbsent))->leaders();
  call.reply().array(leaders.size() * (with_counts ? 2 : 1));
  for (const TopK::Ranked& leader : leaders) {
    call.reply().bulk(leader.name);
    if (with_counts) call.reply().value(leader.count);
  }
  return kOk;
}

Status info(Call& call) {
  const TopK::Shape shape = RK_TRY(read_existing<TopK>(call, call.arg(1), kAbsent))->shape();
  Reply& reply = call.reply();
  reply.map(4);
  reply.titled("k", shape.k);
  reply.titled("width", shape.width);
  reply.titled("depth", shape.depth);
  return reply.titled("decay", shape.decay);
}

constexpr Group kTopKGroup{"topk", "Top-k lists", "topk", Group::Prefetch::kEntry, &kSketchModule};

// clang-format off
constexpr Command kCommands[] = {
    {"topk.reserve", reserve, min_words(3), kWrite | kGrows, {key(use::kInsert)},
     "key k [width depth decay]", "Creates a list of the k most frequent items.", kInFast},
    {"topk.add", add, min_words(3), kWrite | kGrows | kQuick, {key(use::kReadUpdate)},
     "key item [item ...]", "Counts items, and gives those that they push off a top-k list."},
    {"topk.incrby", incrby, min_words(4), kWrite | kGrows | kQuick, {key(use::kReadUpdate)},
     "key item increment [item increment ...]", "Counts items several times each, as TOPK.ADD would."},
    {"topk.query", query, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key item [item ...]", "Tells for each item whether it is on a top-k list."},
    {"topk.count", count, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key item [item ...]", "Estimates how often a top-k list has seen each item."},
    {"topk.list", list, min_words(2), kRead, {key(use::kRead)},
     "key [WITHCOUNT]", "Gives the items of a top-k list, the most frequent first."},
    {"topk.info", info, exactly(2), kRead | kQuick, {key(use::kPeek)},
     "key", "Gives the settings of a top-k list.", kInFast},
};
// clang-format on

}  // namespace

void install_top_k(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SketchType<TopK>>());
  engine.commands.add(kTopKGroup, kCommands);
}

}  // namespace rk
