// The commands that tell something about each match of a path.

#include <algorithm>

#include "types/json/commands/common.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {
namespace {

constexpr Error kNoObject{"ERR Path does not exist or not an object"};
constexpr Error kWantedObject{"WRONGTYPE wrong type of path value - expected object"};
constexpr Error kWantedArray{"WRONGTYPE wrong type of path value - expected array"};

// How a command meets each mishap. Where it has no error, it answers null.
struct Question {
  std::optional<Kind> kind;  // That it is about, if not all.
  const Error* no_key = nullptr;
  // These are for legacy paths.
  const Error* legacy_no_key = nullptr;
  const Error* no_match = nullptr;
  const Error* wrong_kind = nullptr;
};

Status error_or_null(Call& call, const Error* error) {
  return error != nullptr ? Status(*error) : call.reply().null();
}

// A command that answers null if a legacy path has no match does the same if it is malformed.
Result<std::optional<Path>> compile_for(const Question& question, std::string_view text) {
  if (Path::is_legacy(text) && question.no_match == nullptr) return compile_leniently(text);
  return RK_TRY(Path::compile(text));
}

Status ask_document(Call& call, Value root, std::string_view path_text, const Question& question,
                    FunctionRef<void(Value)> answer) {
  const std::optional<Path> path = RK_TRY(compile_for(question, path_text));
  if (!path) return call.reply().null();
  const auto suits = [&](Value value) { return !question.kind || value.is(*question.kind); };
  if (path->is_legacy()) {
    const std::optional<Value> match = RK_TRY(path->first_match(root));
    if (!match) return error_or_null(call, question.no_match);
    if (!suits(*match)) return error_or_null(call, question.wrong_kind);
    answer(*match);
    return kOk;
  }
  const std::vector<Value> matches = RK_TRY(all_matches(root, *path));
  RK_TRY(check_reply_size(call, root, matches));
  call.reply().array(matches.size());
  for (const Value match : matches) {
    if (suits(match)) {
      answer(match);
    } else {
      call.reply().null();
    }
  }
  return kOk;
}

Status ask(Call& call, const Question& question, FunctionRef<void(Value)> answer) {
  const std::string_view path = path_or_root(call, 2);
  const auto document = RK_TRY(read_document(call, call.arg(1)));
  if (!document.exists())
    return error_or_null(call, Path::is_legacy(path) ? question.legacy_no_key : question.no_key);
  return ask_document(call, document->root(), path, question, answer);
}

Status json_strlen(Call& call) {
  return ask(call,
             {.kind = Kind::kString, .no_key = &kNoKey, .no_match = &kNoPath, .wrong_kind = &kWantedString},
             [&](Value string) { call.reply().value(unquoted_size(string.packed())); });
}

Status json_arrlen(Call& call) {
  return ask(call, {.kind = Kind::kArray, .no_key = &kNoKey, .no_match = &kNoPath, .wrong_kind = &kNoArray},
             [&](Value array) { call.reply().value(array.size()); });
}

Status json_objlen(Call& call) {
  return ask(call, {.kind = Kind::kObject, .no_key = &kNoObject, .wrong_kind = &kWantedObject},
             [&](Value object) { call.reply().value(object.size()); });
}

Status json_objkeys(Call& call) {
  return ask(call, {.kind = Kind::kObject, .no_key = &kNoKey, .wrong_kind = &kNoObject}, [&](Value object) {
    std::string room;
    call.reply().array(object.size());
    for (Items members(object); members.next();) call.reply().bulk(unquoted(members.name(), room));
  });
}

// An `end` of zero means the end of the array.
int64_t index_of(Value array, Value wanted, int64_t first, int64_t end) {
  const auto size = static_cast<int64_t>(array.size());
  if (size == 0) return -1;
  first = std::clamp<int64_t>(first < 0 ? first + size : first, 0, size - 1);
  if (end <= 0) end += size;
  for (Items items(array, first); items.next() && static_cast<int64_t>(items.index()) < end;) {
    if (equal(items.value(), wanted)) return static_cast<int64_t>(items.index());
  }
  return -1;
}

Status json_arrindex(Call& call) {
  const int64_t first = call.arg_count() > 4 ? RK_TRY(parse_integer(call.arg(4), kNoInteger)) : 0;
  const int64_t end = call.arg_count() > 5 ? RK_TRY(parse_integer(call.arg(5), kNoInteger)) : 0;
  if (call.arg_count() > 6) return wrong_arity(call.command());
  const Parsed wanted = RK_TRY(parse(call.arg(3), "ERR "));
  return ask(call, {Kind::kArray, &kNoPath, &kNoPath, &kNoPath, &kWantedArray},
             [&](Value array) { call.reply().integer(index_of(array, wanted.value(), first, end)); });
}

Status json_type(Call& call) {
  static constexpr std::string_view kNames[] = {"null",   "boolean", "integer", "number",
                                                "string", "array",   "object"};
  const auto document = RK_TRY(read_document(call, call.arg(1)));
  const std::string_view text = path_or_root(call, 2);
  std::vector<Value> matches;
  if (document.exists()) {
    if (const std::optional<Path> path = RK_TRY(compile_for({}, text)))
      matches = RK_TRY(all_matches(document->root(), *path));
  }
  if (call.reply().speaks_resp3()) call.reply().array(1);
  if (!document.exists() || Path::is_legacy(text)) {
    if (matches.empty()) return call.reply().null();
    matches.resize(1);
  } else {
    call.reply().array(matches.size());
  }
  for (const Value match : matches) call.reply().bulk(kNames[static_cast<size_t>(match.kind())]);
  return kOk;
}

// A container is an array that starts with its bracket.
void reply_as_arrays(Reply& reply, Value value) {
  if (value.is(Kind::kBoolean)) {
    reply.simple(value.packed());
    return;
  }
  if (!value.is_container()) return reply_expanded(reply, value);
  const bool is_object = value.is(Kind::kObject);
  std::string room;
  reply.array(1 + value.size() * (is_object ? 2 : 1));
  reply.simple(is_object ? "{" : "[");
  for (Items items(value); items.next();) {
    if (is_object) reply.bulk(unquoted(items.name(), room));
    reply_as_arrays(reply, items.value());
  }
}

Status json_resp(Call& call) {
  return ask(call, {.no_match = &kNoPath}, [&](Value value) { reply_as_arrays(call.reply(), value); });
}

Status json_debug(Call& call) {
  static constexpr Error kUnknown{"ERR unknown subcommand - try `JSON.DEBUG HELP`"};
  Args args(call.args_from(1));
  if (args.take("HELP")) {
    return call.reply().array_of("MEMORY <key> [path] - gives the bytes that values take",
                                 "HELP                - gives this list");
  }
  if (!args.take("MEMORY")) return kUnknown;
  if (!args.more()) return wrong_arity(call.command());
  const auto document = RK_TRY(read_document(call, args.next()));
  const std::string_view path = path_or_root(call, 3);
  if (!document.exists()) return Path::is_legacy(path) ? call.reply().integer(0) : call.reply().array(0);
  return ask_document(call, document->root(), path, {.no_match = &kNoPath},
                      [&](Value value) { call.reply().value(value.packed_bytes()); });
}

// clang-format off
constexpr Command kCommands[] = {
    {"json.type", json_type, min_words(2), kRead | kQuick, {key(use::kPeek)},
     "key [path]", "Names the kinds of the values at a path."},
    {"json.strlen", json_strlen, min_words(2), kRead | kQuick, {key(use::kPeek)},
     "key [path]", "Gives strings' lengths in bytes."},
    {"json.arrlen", json_arrlen, min_words(2), kRead | kQuick, {key(use::kPeek)},
     "key [path]", "Counts the elements of arrays."},
    {"json.objlen", json_objlen, min_words(2), kRead | kQuick, {key(use::kPeek)},
     "key [path]", "Counts the members of objects."},
    {"json.objkeys", json_objkeys, min_words(2), kRead, {key(use::kRead)},
     "key [path]", "Gives the names of objects' members."},
    {"json.arrindex", json_arrindex, min_words(4), kRead, {key(use::kRead)},
     "key path json [start [stop]]", "Finds where a value first occurs in arrays, or gives -1."},
    {"json.resp", json_resp, min_words(2), kRead, {key(use::kRead)},
     "key [path]", "Gives values as nested replies, and not as text."},
    {"json.debug", json_debug, min_words(2), kRead, {keys_after(use::kPeek, "MEMORY", 1)},
     "<MEMORY key [path] | HELP>", "Gives the bytes that values take in a document."},
};
// clang-format on

}  // namespace

void add_question_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::json
