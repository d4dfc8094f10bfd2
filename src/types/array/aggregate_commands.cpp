// AROP, which reduces a range of an array to one number.

#include <cmath>

#include "types/array/commands.hpp"

namespace rk::arrays {
namespace {

constexpr std::array<int64_t, Cell::kMostDecimals + 1> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000};

// Not for a cell that is kept as a number.
std::optional<long double> parse_real(const Cell& cell) {
  Cell::Room room;
  const std::string_view text = cell.text(room);
  if (text.empty() || (text[0] > '9' && to_lower(text[0]) != 'i')) return std::nullopt;  // It may be "inf".
  return to_long_double(text);
}

// Calls use(number) for each element that is one.
void for_each_real(const Array& array, Range range, auto use) {
  array.walk(range, [&](const Item& item) {
    if (item.cell.is_number()) {
      // Both are exact, so the quotient is what parsing the text would give.
      const auto digits = static_cast<long double>(item.cell.digits());
      use(item.cell.decimals() == 0 ? digits : digits / kPowersOfTen[item.cell.decimals()]);
    } else if (const auto number = parse_real(item.cell)) {
      use(*number);
    }
    return true;
  });
}

// Without its fraction.
std::optional<int64_t> to_whole(const Cell& cell) {
  if (cell.is_number())
    return cell.decimals() == 0 ? cell.digits() : cell.digits() / kPowersOfTen[cell.decimals()];
  const std::optional<long double> number = parse_real(cell);
  if (!number || *number < INT64_MIN || *number > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*number);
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
  long double result = 0;
  bool has_result = false;
  for_each_real(array, range, [&](long double number) {
    result = has_result ? kCombine(result, number) : number;
    has_result = true;
  });
  return has_result ? reply_real(reply, result) : reply.null();
}

template <auto kCombine>
Ok reduce_bits(Reply& reply, const Array& array, Range range) {
  std::optional<int64_t> result;
  array.walk(range, [&](const Item& item) {
    if (const auto number = to_whole(item.cell)) result = result ? kCombine(*result, *number) : *number;
    return true;
  });
  return reply.value(result);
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
  size_t count = 0;
  array->walk({range.low(), range.high()}, [&count, sought = Cell(call.arg(5))](const Item& item) {
    count += item.cell == sought ? 1 : 0;
    return true;
  });
  return call.reply().value(count);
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
