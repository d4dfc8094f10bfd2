// Moving elements from one list to another, with or without waiting. A command that may wait replicates as
// one that does not.
#include <algorithm>
#include <string>
#include <vector>

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/list/side.hpp"

namespace rk {
namespace {

// From the first key to the second. Returns false, without a reply, if the first is absent.
Result<bool> move_element(Call& call, const Side& from, const Side& to) {
  auto source = RK_TRY(call.edit<List>(call.arg(1), from.pop));
  if (!source.exists()) return false;
  auto target = RK_TRY(call.edit<List>(call.arg(2), to.push));
  const StoredText element = source->peek(from.end);
  call.reply().bulk(element);
  if (source->entry() != target->entry()) {
    target->push(to.end, element);
    source->pop(from.end);
  } else {
    const std::string copy(element.view());
    source->pop(from.end);
    target->push(to.end, copy);
  }
  target.finish();  // The push is announced first.
  return true;
}

Status move_or_null(Call& call, const Side& from, const Side& to) {
  return RK_TRY(move_element(call, from, to)) ? kOk : call.reply().null();
}

// Returns whether it moved an element now.
Result<bool> move_or_wait(Call& call, const Side& from, const Side& to) {
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.last_arg(), call.now()));
  if (RK_TRY(move_element(call, from, to))) return true;
  RK_TRY(call.may_wait() ? call.wait_for<List>(call.argv().subspan(1, 1), timeout_ms) : call.reply().null());
  return false;
}

Status lmove(Call& call) {
  const Side& from = *RK_TRY(parse_side(call.arg(3)));
  const Side& to = *RK_TRY(parse_side(call.arg(4)));
  return move_or_null(call, from, to);
}

Status rpoplpush(Call& call) { return move_or_null(call, kRight, kLeft); }

Status blmove(Call& call) {
  const Side& from = *RK_TRY(parse_side(call.arg(3)));
  const Side& to = *RK_TRY(parse_side(call.arg(4)));
  if (RK_TRY(move_or_wait(call, from, to)))
    call.replay_as("LMOVE", call.arg(1), call.arg(2), from.keyword, to.keyword);
  return kOk;
}

Status brpoplpush(Call& call) {
  if (RK_TRY(move_or_wait(call, kRight, kLeft))) call.replay_as("RPOPLPUSH", call.arg(1), call.arg(2));
  return kOk;
}

struct MultiMove {
  const Side& from;
  const Side& to;
  size_t fewest = 1;
  size_t most = 1;
  bool keeps_order = false;  // BULK. Otherwise each element is pushed in the order in which it was popped.
};

// The options are [<COUNT | EXACTLY> count <OBO | BULK>].
Result<MultiMove> parse_multi_move(const Call& call, Args options) {
  static constexpr Error kBadCount{"ERR count should be greater than 0"};
  const Side& from = *RK_TRY(parse_side(call.arg(3)));
  const Side& to = *RK_TRY(parse_side(call.arg(4)));
  if (!options.more()) return MultiMove{from, to};
  if (options.remaining() != 3) return err::kSyntax;
  const bool is_exact = options.take("EXACTLY");
  if (!is_exact && !options.take("COUNT")) return err::kSyntax;
  const size_t count = RK_TRY(parse_integer_between(options.next(), 1, INT64_MAX, kBadCount));
  const bool keeps_order = options.take("BULK");
  if (!keeps_order && !options.take("OBO")) return err::kSyntax;
  return MultiMove{from, to, is_exact ? count : 1, count, keeps_order};
}

// Redis 8.8 has no LMOVEM, so it is replayed as a pop and a push.
void replay_multi_move(Call& call, const MultiMove& move, std::span<const std::string> pushed,
                       bool refills_whole_source) {
  if (!call.wants_replay()) return;
  std::vector<std::string_view> push = {move.to.push_command, call.arg(2)};
  push.insert(push.end(), pushed.begin(), pushed.end());
  if (refills_whole_source) {
    // Popping first would delete the key, and its deadline with it.
    const Side& far_side = move.to.end == End::kFront ? kRight : kLeft;
    call.replay_words(push);
    call.replay_as(far_side.pop_command, call.arg(1), pushed.size());
  } else {
    call.replay_as(move.from.pop_command, call.arg(1), pushed.size());
    call.replay_words(push);
  }
}

// Returns false, without a reply, if the first key has too few.
Result<bool> move_elements(Call& call, const MultiMove& move) {
  auto source = RK_TRY(call.edit<List>(call.arg(1), move.from.pop));
  if (source->size() < move.fewest) return false;
  auto target = RK_TRY(call.edit<List>(call.arg(2), move.to.push));
  const size_t count = std::min(move.most, source->size());
  std::vector<std::string> elements;
  elements.reserve(count);
  source->walk(move.from.end, 0, count,
               [&elements](std::string_view element) { elements.emplace_back(element); });
  // Between opposite ends, the order stays by itself.
  if (move.keeps_order && move.from.end == move.to.end) std::ranges::reverse(elements);

  replay_multi_move(call, move, elements, source->entry() == target->entry() && count == source->size());
  source->pop(move.from.end, count);
  for (const std::string& element : elements) target->push(move.to.end, element);
  target.finish();  // The push is announced first.

  // The reply has them as they now stand in the list.
  if (move.to.end == End::kFront) std::ranges::reverse(elements);
  call.reply().values(elements);
  return true;
}

Status lmovem(Call& call) {
  const MultiMove move = RK_TRY(parse_multi_move(call, Args(call.args_from(5))));
  return RK_TRY(move_elements(call, move)) ? kOk : call.reply().null_array();
}

Status blmovem(Call& call) {
  const MultiMove move = RK_TRY(parse_multi_move(call, Args(call.args_from(6))));
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.arg(5), call.now()));
  return RK_TRY(move_elements(call, move)) ? kOk : call.wait_for<List>(call.argv().subspan(1, 1), timeout_ms);
}

constexpr uint32_t kMoves = kWrite | kGrows | kQuick;
constexpr uint32_t kMovesOrWaits = kMoves | kBlocks | kRewritten;
constexpr std::array<KeySpec, 3> kMoveKeys = {key(use::kPop), key(use::kInsert, 2)};

// clang-format off
constexpr Command kCommands[] = {
    {"lmove", lmove, exactly(5), kMoves, kMoveKeys,
     "source destination <LEFT | RIGHT> <LEFT | RIGHT>", "Moves an element from an end of one list to an end of another."},
    {"blmove", blmove, exactly(6), kMovesOrWaits, kMoveKeys,
     "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout-seconds", "LMOVE, waiting for an element if need be."},
    {"rpoplpush", rpoplpush, exactly(3), kMoves, kMoveKeys,
     "source destination", "An old name of LMOVE from RIGHT to LEFT."},
    {"brpoplpush", brpoplpush, exactly(4), kMovesOrWaits, kMoveKeys,
     "source destination timeout-seconds", "An old name of BLMOVE from RIGHT to LEFT."},
    {"lmovem", lmovem, min_words(5), kMoves | kRewritten, kMoveKeys,
     "source destination <LEFT | RIGHT> <LEFT | RIGHT> [<COUNT count | EXACTLY count> <OBO | BULK>]",
     "Moves several elements to another list, one by one or in their present order."},
    {"blmovem", blmovem, min_words(6), kMovesOrWaits, kMoveKeys,
     "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout-seconds [<COUNT count | EXACTLY count> <OBO | BULK>]",
     "LMOVEM, waiting for enough elements if need be."},
};
// clang-format on

}  // namespace

void add_list_move_commands(CommandTable& table) { table.add(Group::kList, kCommands); }

}  // namespace rk
