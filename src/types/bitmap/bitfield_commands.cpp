#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/bitmap/bit_offset.hpp"
#include "types/bitmap/bits.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

using bits::Field;
using bits::Overflow;

struct Step {
  enum Action { kGet, kSet, kIncrement };

  Action action = kGet;
  Field field;
  int64_t operand = 0;
  Overflow overflow = Overflow::kWrap;
};

Result<Overflow> parse_overflow(std::string_view word) {
  static constexpr Error kBadOverflow{"ERR Invalid OVERFLOW type specified"};
  if (equals_ignoring_case(word, "WRAP")) return Overflow::kWrap;
  if (equals_ignoring_case(word, "SAT")) return Overflow::kSaturate;
  if (equals_ignoring_case(word, "FAIL")) return Overflow::kFail;
  return kBadOverflow;
}

// i1..i64 | u1..u63, then an offset in bits, or after # in fields.
Result<Field> parse_field(const Call& call, Args& args) {
  static constexpr Error kBadType{
      "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."};
  const std::string_view type = args.next();
  const bool is_signed = type.starts_with('i');
  if (!is_signed && !type.starts_with('u')) return kBadType;
  const unsigned width = RK_TRY(parse_integer_between(type.substr(1), 1, is_signed ? 64 : 63, kBadType));
  const std::string_view offset = args.next();
  return Field{.offset = RK_TRY(offset.starts_with('#') ? parse_bit_offset(call, offset.substr(1), width)
                                                        : parse_bit_offset(call, offset)),
               .width = width,
               .is_signed = is_signed};
}

// [GET type offset | SET type offset value | INCRBY type offset amount | OVERFLOW WRAP|SAT|FAIL] ...
Status parse_steps(const Call& call, std::vector<Step>& steps) {
  Step step;
  for (Args args(call.args_from(2)); args.more();) {
    if (args.take("OVERFLOW", 1)) {
      step.overflow = RK_TRY(parse_overflow(args.next()));
      continue;
    }
    if (args.take("GET", 2)) {
      step.action = Step::kGet;
    } else if (args.take("SET", 3)) {
      step.action = Step::kSet;
    } else if (args.take("INCRBY", 3)) {
      step.action = Step::kIncrement;
    } else {
      return err::kSyntax;
    }
    step.field = RK_TRY(parse_field(call, args));
    if (step.action != Step::kGet) step.operand = RK_TRY(parse_integer(args.next()));
    steps.push_back(step);
  }
  return kOk;
}

// Nothing if the field would overflow and may not.
std::optional<int64_t> new_value(const Step& step, int64_t old) {
  if (step.action == Step::kIncrement) return step.field.fit(__int128_t{old} + step.operand, step.overflow);
  if (step.field.is_signed) return step.field.fit(step.operand, step.overflow);
  return step.field.fit(static_cast<uint64_t>(step.operand), step.overflow);
}

Status read_fields(Call& call, std::span<const Step> steps) {
  const std::string_view bytes = RK_TRY(call.read<String>(call.arg(1)))->view();
  call.reply().array(steps.size());
  for (const Step& step : steps) call.reply().integer(step.field.read(bytes));
  return kOk;
}

Status write_fields(Call& call, std::span<const Step> steps, size_t needed_bytes) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), event::kNone));
  call.reply().array(steps.size());
  for (const Step& step : steps) {
    const int64_t old = step.field.read(string->view());
    if (step.action == Step::kGet) {
      call.reply().integer(old);
    } else if (const std::optional<int64_t> value = new_value(step, old)) {
      if (*value != old || string->size() < needed_bytes) {
        const size_t end = string->size() < needed_bytes ? needed_bytes : step.field.end_byte();
        step.field.write(string->modify_part(step.field.offset / 8, end), *value);
      }
      string.announce_as(kSetBit);
      call.reply().integer(step.action == Step::kSet ? old : *value);
    } else {
      call.reply().null();
    }
  }
  // Even a refused write makes room.
  if (string->size() < needed_bytes) string->modify_part(needed_bytes, needed_bytes);
  return kOk;
}

Status bitfield(Call& call) {
  static constexpr Error kReadOnly{"ERR BITFIELD_RO only supports the GET subcommand"};
  static std::vector<Step> steps;  // Reused, so that the command does not allocate.
  const memory::ScratchScope scratch(steps);
  RK_TRY(parse_steps(call, steps));
  size_t needed_bytes = 0;
  for (const Step& step : steps) {
    if (step.action != Step::kGet) needed_bytes = std::max(needed_bytes, step.field.end_byte());
  }
  if (needed_bytes == 0) return read_fields(call, steps);
  if ((call.flags() & kWrite) == 0) return kReadOnly;
  return write_fields(call, steps, needed_bytes);
}

void find_bitfield_key(Argv argv, KeyVisitor visit) {
  for (Args args(argv.subspan(2)); args.more();) {
    if (args.take("GET", 2)) {
      args.next(2);
    } else if (args.take("OVERFLOW", 1)) {
      args.next();
    } else {
      return visit(1, use::kReadUpdate);
    }
  }
  visit(1, use::kRead);
}

// clang-format off
constexpr Command kCommands[] = {
    {"bitfield", bitfield, min_words(2), kWrite | kGrows | kQuick, {key(use::kReadUpdate | use::kVariable)},
     "key [GET type offset | SET type offset value | INCRBY type offset amount | "
     "OVERFLOW <WRAP | SAT | FAIL>] ...",
     "Reads and changes integers of any width inside a string.", {.find_keys = find_bitfield_key}},
    {"bitfield_ro", bitfield, min_words(2), kRead | kFast, {key(use::kRead)},
     "key [GET type offset] ...", "Reads integers of any width inside a string."},
};
// clang-format on

}  // namespace

void add_bitfield_commands(CommandTable& table) { table.add(Group::kBitmap, kCommands); }

}  // namespace rk
