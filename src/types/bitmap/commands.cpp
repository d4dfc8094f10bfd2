// Commands that treat a string as bits, apart from BITFIELD.

#include <vector>

#include "redkite/engine/command_table.hpp"
#include "types/bitmap/bit_offset.hpp"
#include "types/bitmap/bits.hpp"
#include "types/common/repeated_keys.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

Status setbit(Call& call) {
  static constexpr Error kBadBit{"ERR bit is not an integer or out of range"};
  const uint64_t offset = RK_TRY(parse_bit_offset(call, call.arg(2)));
  if (call.arg(3) != "0" && call.arg(3) != "1") return kBadBit;
  const bool bit = call.arg(3) == "1";
  auto string = RK_TRY(call.edit<String>(call.arg(1), kSetBit));
  const bool old = bits::get(string->view(), offset);
  if (bit != old || offset / 8 >= string->size())
    bits::set(string->modify_part(offset / 8, offset / 8 + 1), offset, bit);
  return call.reply().integer(old);
}

Status getbit(Call& call) {
  const uint64_t offset = RK_TRY(parse_bit_offset(call, call.arg(2)));
  return call.reply().integer(bits::get(RK_TRY(call.read<String>(call.arg(1)))->view(), offset));
}

// [start [end [BYTE | BIT]]]: inclusive, and counted from the end if negative.
struct Bounds {
  // Decides the error when both are bad: BITCOUNT and BITPOS differ in that.
  enum class CheckFirst { kEnd, kUnit };

  static Result<Bounds> parse(Argv words, CheckFirst first) {
    if (words.size() > 3) return err::kSyntax;
    Bounds bounds;
    if (!words.empty()) bounds.start = RK_TRY(parse_integer(words[0]));
    if (words.size() == 3 && equals_ignoring_case(words[2], "BIT")) bounds.unit_bits = 1;
    const bool bad_unit =
        words.size() == 3 && bounds.unit_bits == 8 && !equals_ignoring_case(words[2], "BYTE");
    if (bad_unit && first == CheckFirst::kUnit) return err::kSyntax;
    if (words.size() > 1) bounds.end = RK_TRY(parse_integer(words[1]));
    if (bad_unit) return err::kSyntax;
    return bounds;
  }

  bits::Range within(std::string_view bytes) const {
    const int64_t size = std::ssize(bytes) * 8 / unit_bits;
    const int64_t first = std::max<int64_t>(start < 0 ? size + start : start, 0);
    const int64_t last = std::min(std::max<int64_t>(end < 0 ? size + end : end, 0), size - 1);
    if (first > last) return {};
    return {static_cast<uint64_t>(first * unit_bits), static_cast<uint64_t>((last + 1) * unit_bits)};
  }

  int64_t start = 0;
  int64_t end = -1;
  int64_t unit_bits = 8;
};

Status bitcount(Call& call) {
  if (call.arg_count() == 3) return err::kSyntax;
  const Bounds bounds = RK_TRY(Bounds::parse(call.args_from(2), Bounds::CheckFirst::kEnd));
  const std::string_view bytes = RK_TRY(call.read<String>(call.arg(1)))->view();
  if (bounds.start < 0 && bounds.end < bounds.start) return call.reply().integer(0);
  return call.reply().value(bits::count_ones(bytes, bounds.within(bytes)));
}

Status bitpos(Call& call) {
  static constexpr Error kBadBit{"ERR The bit argument must be 1 or 0."};
  const int64_t bit = RK_TRY(parse_integer(call.arg(2)));
  if (bit != 0 && bit != 1) return kBadBit;
  const Bounds bounds = RK_TRY(Bounds::parse(call.args_from(3), Bounds::CheckFirst::kUnit));
  const auto string = RK_TRY(call.read<String>(call.arg(1)));
  if (!string.exists()) return call.reply().integer(bit == 1 ? -1 : 0);
  const bits::Range range = bounds.within(string->view());
  if (const auto position = bits::find_first(string->view(), range, bit == 1))
    return call.reply().value(*position);
  // With no end given, the string goes on in zeros.
  const bool finds_padding = bit == 0 && call.arg_count() < 5 && range.first < range.last;
  return finds_padding ? call.reply().value(range.last) : call.reply().integer(-1);
}

Result<bits::Operation> parse_operation(std::string_view word, size_t source_count) {
  using enum bits::Operation;
  static constexpr Error kNotSingle{"ERR BITOP NOT must be called with a single source key."};
  static constexpr struct {
    std::string_view name;
    bits::Operation operation;
    size_t fewest_sources = 1;
  } kOperations[] = {{"AND", kAnd},
                     {"OR", kOr},
                     {"XOR", kXor},
                     {"NOT", kNot},
                     {"ONE", kInExactlyOne},
                     {"DIFF", kOnlyInFirst, 2},
                     {"DIFF1", kOnlyInOthers, 2},
                     {"ANDOR", kInFirstAndAnother, 2}};
  for (const auto& [name, operation, fewest_sources] : kOperations) {
    if (!equals_ignoring_case(word, name)) continue;
    if (operation == kNot && source_count > 1) return kNotSingle;
    if (source_count < fewest_sources)
      return fail("ERR BITOP {} must be called with at least two source keys.", name);
    return operation;
  }
  return err::kSyntax;
}

// A string that is no longer than the result is padded and reused: it may be one of the sources.
std::span<char> make_room(String& target, size_t size) {
  if (target.exists() && (target.entry()->type() != Type::kString || target.size() > size))
    target.assign("", kNever);
  if (target.deadline() != kNever) target.set_deadline(kNever);
  return target.modify(size);
}

Status bitop(Call& call) {
  const Argv keys = call.args_from(3);
  const bits::Operation operation = RK_TRY(parse_operation(call.arg(1), keys.size()));
  RK_TRY(refuse_absurd_repeats(call, keys));
  std::vector<std::string_view> sources;
  sources.reserve(keys.size());
  for (const std::string_view key : keys) sources.push_back(RK_TRY(call.read<String>(key))->view());
  const size_t size = std::ranges::max(sources, {}, &std::string_view::size).size();
  auto target = call.overwrite<String>(call.arg(2), size == 0 ? event::kDel : event::kSet);
  if (size == 0) {
    target.erase();
    return call.reply().integer(0);
  }
  const std::span<char> result = make_room(*target, size);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] == call.arg(2)) sources[i] = {result.data(), sources[i].size()};
  }
  bits::combine(operation, sources, result);
  return call.reply().value(size);
}

// In a large bitmap, waiting for the bit's line would take longer than all the rest.
void prefetch_bit(const Entry& entry, std::string_view offset) {
  if (entry.type() != Type::kString || entry.compressed()) return;
  const std::string_view bytes = View<String>(&entry)->view();
  const auto index = static_cast<uint64_t>(to_integer(offset).value_or(0)) / 8;
  if (index < bytes.size()) prefetch_line(&bytes[index]);
}

constexpr Command::Extras kByBit{.prefetch = prefetch_bit};

// clang-format off
constexpr Command kCommands[] = {
    {"setbit", setbit, exactly(4), kWrite | kGrows | kQuick | kByMember, {key(use::kReadUpdate)},
     "key offset bit", "Sets or clears one bit of a string, and gives the old bit.", kByBit},
    {"getbit", getbit, exactly(3), kRead | kFast | kByMember, {key(use::kRead)},
     "key offset", "Gives one bit of a string.", kByBit},
    {"bitcount", bitcount, min_words(2), kRead | kQuick, {key(use::kRead)},
     "key [start end [BYTE | BIT]]", "Counts the bits of a string that are 1."},
    {"bitpos", bitpos, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key bit [start [end [BYTE | BIT]]]", "Finds the first bit of a string that is 0, or that is 1."},
    {"bitop", bitop, min_words(4), kWrite | kGrows, {key(use::kOverwrite, 2), keys(use::kRead, 3)},
     "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destination key [key ...]",
     "Combines strings bit by bit, and stores the result."},
};
// clang-format on

}  // namespace

void add_bitmap_commands(CommandTable& table) { table.add(Group::kBitmap, kCommands); }

}  // namespace rk
