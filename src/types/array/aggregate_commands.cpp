// AROP, which reduces a range of an array to one number.

#include <cmath>

#include "types/array/commands.hpp"

namespace rk::arrays {
namespace {

constexpr std::array<int64_t, Cell::kMostDecimals + 1> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};

// NaN if it is no number. Not for a cell that is kept as one.
[[gnu::noinline]] long double parse_real(Cell cell) {
  Cell::Room room;
  const std::string_view text = cell.text(room);
  if (text.empty() || (text[0] > '9' && to_lower(text[0]) != 'i')) return NAN;  // It may be "inf".
  return to_long_double(text).value_or(NAN);
}

// Without its fraction.
std::optional<int64_t> to_whole(const Cell& cell) {
  if (cell.is_number())
    return cell.decimals() == 0 ? cell.digits() : cell.digits() / kPowersOfTen[cell.decimals()];
  const long double number = parse_real(cell);
  if (std::isnan(number) || number < INT64_MIN || number > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(number);
}

// As printf's %.17Lg would.
Ok reply_real(Reply& reply, long double number) {
  constexpr int kDigits = 17;
  if (std::isnan(number)) return reply.bulk("nan");
  if (number != 0 && std::abs(number) < 1e17L && static_cast<int64_t>(number) == number)
    return reply.bulk(NumberText(static_cast<int64_t>(number)));
  char text[32];
  return reply.bulk(
      {text, std::to_chars(text, std::end(text), number, std::chars_format::general, kDigits).ptr});
}

template <auto kCombine>
Ok reduce_reals(Reply& reply, const Array& array, Range range) {
  struct Total {
    long double value;
    bool exists;
  };
  const Total total = array.fold(range, Total{}, [](Total& so_far, const Cell& cell) {
    long double number = 0;
    if (cell.is_number()) [[likely]] {
      // Both are exact, so the quotient is what parsing the text would give.
      number = cell.digits();
      if (cell.decimals() != 0) number /= kPowersOfTen[cell.decimals()];
    } else {
      number = parse_real(cell);
      if (std::isnan(number)) return;
    }
    so_far.value = so_far.exists ? kCombine(so_far.value, number) : number;
    so_far.exists = true;
  });
  return total.exists ? reply_real(reply, total.value) : reply.null();
}

template <auto kCombine>
Ok reduce_bits(Reply& reply, const Array& array, Range range) {
  using Total = std::optional<int64_t>;
  return reply.value(array.fold(range, Total(), [](Total& so_far, const Cell& cell) {
    if (const auto number = to_whole(cell)) so_far = so_far ? kCombine(*so_far, *number) : *number;
  }));
}

long double lesser(long double a, long double b) { return std::min(a, b); }
long double greater(long double a, long double b) { return std::max(a, b); }
Ok count_used(Reply& reply, const Array& array, Range range) { return reply.value(array.count_in(range)); }

struct Operation {
  std::string_view name;
  Ok (*run)(Reply&, const Array&, Range);
};

constexpr Operation kOperations[] = {
    {"SUM", reduce_reals<std::plus<>{}>},
    {"MIN", reduce_reals<lesser>},
    {"MAX", reduce_reals<greater>},
    {"AND", reduce_bits<std::bit_and<>{}>},
    {"OR", reduce_bits<std::bit_or<>{}>},
    {"XOR", reduce_bits<std::bit_xor<>{}>},
    {"USED", count_used},
};

Status count_equal(Call& call, Range range) {
  static constexpr Error kNoValue{"ERR MATCH requires a value argument"};
  if (call.arg_count() != 6) return kNoValue;
  const auto array = RK_TRY(call.read<Array>(call.arg(1)));
  const auto count_if_equal = [sought = Cell(call.arg(5))](size_t& count, const Cell& cell) {
    count += cell == sought ? 1 : 0;
  };
  return call.reply().value(array->fold({range.low(), range.high()}, size_t{0}, count_if_equal));
}

Status arop(Call& call) {
  static constexpr Error kUnknown{"ERR unknown operation"};
  const Range range = RK_TRY(parse_range(call.arg(2), call.arg(3)));
  if (equals_ignoring_case(call.arg(4), "MATCH")) return count_equal(call, range);
  for (const Operation& operation : kOperations) {
    if (!equals_ignoring_case(call.arg(4), operation.name)) continue;
    if (call.arg_count() != 5) return wrong_arity(call.command());
    return operation.run(call.reply(), *RK_TRY(call.read<Array>(call.arg(1))), range);
  }
  return kUnknown;
}

// clang-format off
constexpr Command kCommands[] = {
    {"arop", arop, min_words(5), kRead, {key(use::kRead)},
     "key start end <SUM | MIN | MAX | AND | OR | XOR | MATCH value | USED>",
     "Combines the numbers in a range, or counts its elements."},
};
// clang-format on

}  // namespace

void add_aggregate_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::arrays
