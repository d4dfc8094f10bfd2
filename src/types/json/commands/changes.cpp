// The commands that change numbers, booleans, strings and arrays where they are.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "redkite/config/config.hpp"
#include "types/json/commands/common.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {
namespace {

constexpr Event kIncrementEvent{"json.numincrby", kModuleEvents};
constexpr Event kMultiplyEvent{"json.nummultby", kModuleEvents};
constexpr Event kPowerEvent{"json.numpowby", kModuleEvents};
constexpr Event kToggleEvent{"json.toggle", kModuleEvents};
constexpr Event kStringAppendEvent{"json.strappend", kModuleEvents};
constexpr Event kArrayAppendEvent{"json.arrappend", kModuleEvents};
constexpr Event kArrayInsertEvent{"json.arrinsert", kModuleEvents};
constexpr Event kArrayPopEvent{"json.arrpop", kModuleEvents};
constexpr Event kArrayTrimEvent{"json.arrtrim", kModuleEvents};

// What a command has to say of each match of its path, in the packed form. Empty where it has nothing.
struct Outcomes {
  std::vector<std::string> by_match;
  std::optional<size_t> last;  // The match that was changed last, for which a legacy path answers.
  bool is_legacy;
};

struct Change {
  // Whether a match is of the right kind. It is asked about all of them before anything changes.
  Targets::Wanted suits;
  // Gives the outcome.
  FunctionRef<Result<std::string>(Document&, Value)> apply;
  size_t added_bytes = 0;
  bool moves_elements = false;
};

Result<Outcomes> change_matches(Call& call, const Event& event, std::string_view path_text,
                                const Change& change) {
  auto document = RK_TRY(edit_existing(call, event));
  const Path path = RK_TRY(Path::compile(path_text));
  Targets targets = RK_TRY(Targets::find(document->root(), path, change.suits));
  RK_TRY(check_growth(call, document->root(), targets, change.added_bytes));
  if (change.moves_elements) targets.put_inner_first();
  Outcomes outcomes{std::vector<std::string>(targets.match_count()), std::nullopt, path.is_legacy()};
  RK_TRY(targets.change_each(*document, [&](const Target& target) -> Status {
    outcomes.by_match[target.rank] = RK_TRY(change.apply(*document, target.place.value));
    outcomes.last = target.rank;
    return kOk;
  }));
  return outcomes;
}

Status reply_outcomes(Reply& reply, const Outcomes& outcomes, const Error& none_suited,
                      void (*reply_one)(Reply&, Value) = reply_expanded) {
  std::span<const std::string> shown = outcomes.by_match;
  if (outcomes.is_legacy) {
    if (!outcomes.last) return none_suited;
    shown = shown.subspan(*outcomes.last, 1);
  } else {
    reply.array(shown.size());
  }
  for (const std::string& outcome : shown) {
    if (outcome.empty()) {
      reply.null();
    } else {
      reply_one(reply, Value(outcome));
    }
  }
  return kOk;
}

void reply_text(Reply& reply, Value value) { reply.bulk(to_json(value)); }

void reply_scalar_or_text(Reply& reply, Value value) {
  if (is_shown_as_text(value)) return reply_text(reply, value);
  reply_expanded(reply, value);
}

std::string packed_integer(std::integral auto number) { return std::string(NumberText(number).view()); }

// Numbers.

enum class Operation { kAdd, kMultiply, kRaise };

std::optional<int64_t> integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 || exponent > UINT32_MAX) return std::nullopt;
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) return std::nullopt;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return std::nullopt;
  }
  return result;
}

std::optional<int64_t> calculate_integer(int64_t left, Operation operation, int64_t right) {
  if (operation == Operation::kRaise) return integer_power(left, right);
  int64_t result = 0;
  const bool overflows = operation == Operation::kAdd ? __builtin_add_overflow(left, right, &result)
                                                      : __builtin_mul_overflow(left, right, &result);
  return overflows ? std::nullopt : std::optional(result);
}

Result<std::string> calculate(Value left, Operation operation, Value right) {
  static constexpr Error kBadOperand{"bad input number"};
  static constexpr Error kIntegerOverflow{"ERR numeric overflow"};
  static constexpr Error kNotFinite{"ERR result is not a number"};
  if (!right.is_number()) return kBadOperand;
  const std::optional<int64_t> whole_left = left.as_integer();
  const std::optional<int64_t> whole_right = right.as_integer();
  if (whole_left && whole_right) {
    const std::optional<int64_t> result = calculate_integer(*whole_left, operation, *whole_right);
    if (!result) return kIntegerOverflow;
    return packed_integer(*result);
  }
  const double a = left.as_double();
  const double b = right.as_double();
  const double result = operation == Operation::kAdd        ? a + b
                        : operation == Operation::kMultiply ? a * b
                                                            : std::pow(a, b);
  if (!std::isfinite(result)) return kNotFinite;
  return packed_float(result);
}

Status change_numbers(Call& call, const Event& event, Operation operation) {
  static constexpr Error kNoNumber{"ERR Path does not exist or does not contains a number"};
  constexpr size_t kMostNumberBytes = 20;
  // A malformed operand matters only if some match is a number.
  Result<Parsed> operand = parse(call.arg(3), "ERR ");
  // A number that is matched twice changes twice, and the second change must not be refused after the first.
  const bool may_repeat = Path::may_repeat_matches(call.arg(2));
  std::unordered_map<const char*, std::string> results;
  const auto suits = [&](const Match& match) -> Result<bool> {
    if (!match.value.is_number()) return false;
    RK_TRY(operand.status());
    std::string only_result;
    std::string& result = may_repeat ? results[match.value.packed().data()] : only_result;
    result = RK_TRY(calculate(result.empty() ? match.value : Value(result), operation, operand->value()));
    return true;
  };
  const auto apply = [&](Document& document, Value number) {
    Result<std::string> result = calculate(number, operation, operand->value());
    if (result.ok()) document.replace(number, *result);
    return result;
  };
  Outcomes outcomes = RK_TRY(change_matches(call, event, call.arg(2), {suits, apply, kMostNumberBytes}));
  if (call.reply().speaks_resp3()) {
    outcomes.is_legacy = false;
    return reply_outcomes(call.reply(), outcomes, kNoNumber);
  }
  if (outcomes.is_legacy) return reply_outcomes(call.reply(), outcomes, kNoNumber, reply_text);
  std::string text = "[";
  for (const std::string& outcome : outcomes.by_match) {
    if (text.size() > 1) text += ',';
    append_printed(text, outcome.empty() ? std::string_view("null") : outcome);
  }
  return call.reply().bulk(text += ']');
}

Status json_numincrby(Call& call) { return change_numbers(call, kIncrementEvent, Operation::kAdd); }
Status json_nummultby(Call& call) { return change_numbers(call, kMultiplyEvent, Operation::kMultiply); }
Status json_numpowby(Call& call) { return change_numbers(call, kPowerEvent, Operation::kRaise); }

// Booleans and strings.

Status json_toggle(Call& call) {
  static constexpr Error kNoBoolean{"ERR Path does not exist or not a bool"};
  const auto suits = [](const Match& match) { return match.value.is(Kind::kBoolean); };
  const auto apply = [](Document& document, Value boolean) {
    std::string opposite = boolean.as_bool() ? "false" : "true";
    document.replace(boolean, opposite);
    return opposite;
  };
  const Outcomes outcomes = RK_TRY(change_matches(call, kToggleEvent, call.arg(2), {suits, apply}));
  if (outcomes.is_legacy) return reply_outcomes(call.reply(), outcomes, kNoBoolean, reply_text);
  return reply_outcomes(call.reply(), outcomes, kNoBoolean,
                        [](Reply& reply, Value boolean) { reply.integer(boolean.as_bool() ? 1 : 0); });
}

Status json_strappend(Call& call) {
  static constexpr Error kNoString{"ERR Path does not exist or not a string"};
  const bool has_path = call.arg_count() > 3;
  const std::string_view text = call.arg(has_path ? 3 : 2);
  Result<Parsed> more = parse(text, "ERR ");
  const auto suits = [&](const Match& match) -> Result<bool> {
    if (!match.value.is(Kind::kString)) return false;
    RK_TRY(more.status());
    if (!more->value().is(Kind::kString)) return kWantedString;
    const size_t longest = *call.config().proto_max_bulk_len;
    if (match.value.packed().size() + more->packed.size() > longest) return err::kStringTooLong;
    return true;
  };
  const auto apply = [&](Document& document, Value string) {
    const size_t size = unquoted_size(string.packed()) + unquoted_size(more->packed);
    document.extend_string(string, more->packed);
    return packed_integer(size);
  };
  const std::string_view path = has_path ? call.arg(2) : ".";
  return reply_outcomes(call.reply(),
                        RK_TRY(change_matches(call, kStringAppendEvent, path, {suits, apply, text.size()})),
                        kNoString);
}

// Arrays.

bool is_array(const Match& match) { return match.value.is(Kind::kArray); }

int64_t signed_size(Value array) { return static_cast<int64_t>(array.size()); }

// At the end, if there is no index.
Status insert(Call& call, const Event& event, std::optional<int64_t> index, Argv texts) {
  static constexpr Error kOutOfBounds{"ERR index out of bounds"};
  Parsed run;
  for (const std::string_view text : texts) {
    const Parsed element = RK_TRY(parse(text));
    if (!run.packed.empty()) run.packed += mark::kComma;
    run.packed += element.packed;
    run.depth = std::max(run.depth, element.depth);
  }
  const auto suits = [&](const Match& match) -> Result<bool> {
    if (!is_array(match)) return false;
    RK_TRY(check_depth(match.depth + 1, run));
    if (index && (*index > signed_size(match.value) || *index < -signed_size(match.value)))
      return kOutOfBounds;
    return true;
  };
  const auto apply = [&](Document& document, Value array) {
    const int64_t size = signed_size(array);
    const int64_t place = index.value_or(size);
    document.insert_elements(array, place < 0 ? place + size : place, run.packed);
    return packed_integer(size + texts.size());
  };
  return reply_outcomes(
      call.reply(),
      RK_TRY(change_matches(call, event, call.arg(2), {suits, apply, run.packed.size(), index.has_value()})),
      kNoArray);
}

Status json_arrappend(Call& call) {
  if (call.arg_count() < 4) return wrong_arity(call.command());
  return insert(call, kArrayAppendEvent, std::nullopt, call.args_from(3));
}

Status json_arrinsert(Call& call) {
  return insert(call, kArrayInsertEvent, RK_TRY(parse_integer(call.arg(3), kNoInteger)), call.args_from(4));
}

// The array must not be empty.
int64_t nearest_index(int64_t index, int64_t size) {
  return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size - 1);
}

Status json_arrpop(Call& call) {
  static constexpr Error kNotForLegacy{"Legacy paths are supported only with FORMAT STRINGS"};
  Args args(call.args_from(2));
  std::string_view format = "STRINGS";
  if (args.take("FORMAT", 1)) {
    format = args.next();
    if (format != "STRINGS" && format != "EXPAND1" && format != "EXPAND") return kBadReplyFormat;
    if (!call.reply().speaks_resp3()) return kNotOnResp2;
  }
  const std::string_view path = args.more() ? args.next() : ".";
  const int64_t index = args.more() ? to_integer(args.next()).value_or(-1) : -1;
  if (format != "STRINGS" && Path::is_legacy(path)) return kNotForLegacy;
  const auto apply = [&](Document& document, Value array) {
    std::string popped;
    if (array.empty()) {
      if (Path::is_legacy(path)) document.count_as_changed();
      return popped;
    }
    const size_t place = nearest_index(index, signed_size(array));
    array.element(place)->for_each_span([&](std::string_view span) { popped += span; });
    document.erase_element(array, place);
    return popped;
  };
  const auto suits = [](const Match& match) { return is_array(match); };
  const Outcomes outcomes = RK_TRY(
      change_matches(call, kArrayPopEvent, path, {.suits = suits, .apply = apply, .moves_elements = true}));
  return reply_outcomes(call.reply(), outcomes, kNoArray,
                        format == "EXPAND"    ? reply_expanded
                        : format == "EXPAND1" ? reply_scalar_or_text
                                              : reply_text);
}

Status json_arrtrim(Call& call) {
  const int64_t start = RK_TRY(parse_integer(call.arg(3), kNoInteger));
  const int64_t stop = RK_TRY(parse_integer(call.arg(4), kNoInteger));
  const auto apply = [&](Document& document, Value array) {
    const int64_t size = signed_size(array);
    const int64_t first = start < size && size > 0 ? nearest_index(start, size) : size;
    const int64_t count = size > 0 ? std::max<int64_t>(nearest_index(stop, size) + 1 - first, 0) : 0;
    document.keep_elements(array, first, count);
    return packed_integer(count);
  };
  const auto suits = [](const Match& match) { return is_array(match); };
  const Change trim{.suits = suits, .apply = apply, .moves_elements = true};
  return reply_outcomes(call.reply(), RK_TRY(change_matches(call, kArrayTrimEvent, call.arg(2), trim)),
                        kNoArray);
}

// clang-format off
constexpr Command kCommands[] = {
    {"json.numincrby", json_numincrby, exactly(4), kWrite | kQuick, {key(use::kReadUpdate)},
     "key path number", "Adds to numbers, and gives the results."},
    {"json.nummultby", json_nummultby, exactly(4), kWrite | kQuick, {key(use::kReadUpdate)},
     "key path number", "Multiplies numbers, and gives the results."},
    {"json.numpowby", json_numpowby, exactly(4), kWrite | kQuick, {key(use::kReadUpdate)},
     "key path number", "Raises numbers to a power, and gives the results."},
    {"json.toggle", json_toggle, exactly(3), kWrite | kQuick, {key(use::kReadUpdate)},
     "key path", "Turns true into false, and false into true."},
    {"json.strappend", json_strappend, min_words(3), kWrite | kGrows | kQuick, {key(use::kInsert)},
     "key [path] json-string", "Adds to the ends of strings, and gives their lengths."},
    {"json.arrappend", json_arrappend, min_words(3), kWrite | kGrows | kQuick, {key(use::kInsert)},
     "key path json [json ...]", "Adds elements at the ends of arrays, and gives their lengths."},
    {"json.arrinsert", json_arrinsert, min_words(5), kWrite | kGrows, {key(use::kInsert)},
     "key path index json [json ...]", "Adds elements before an index, and gives the arrays' lengths."},
    {"json.arrpop", json_arrpop, min_words(2), kWrite | kQuick, {key(use::kPop)},
     "key [FORMAT <STRINGS | EXPAND1 | EXPAND>] [path [index]]",
     "Removes an element from arrays, by default the last, and gives it."},
    {"json.arrtrim", json_arrtrim, exactly(5), kWrite, {key(use::kRemove)},
     "key path start stop", "Keeps only the elements from start to stop."},
};
// clang-format on

}  // namespace

void add_change_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::json
