// The commands that put values into a document or take them out: JSON.SET, MSET, MERGE, DEL and CLEAR.

#include "types/json/commands/common.hpp"
#include "types/json/stored/packed.hpp"
#include "types/json/text/precision.hpp"

namespace rk::json {
namespace {

constexpr Event kSetEvent{"json.set", kModuleEvents};
constexpr Event kMsetEvent{"json.mset", kModuleEvents};
constexpr Event kMergeEvent{"json.merge", kModuleEvents};
constexpr Event kDelEvent{"json.del", kModuleEvents};
constexpr Event kClearEvent{"json.clear", kModuleEvents};

constexpr std::string_view kEmptyArray{"\0\2", 2};
constexpr std::string_view kEmptyObject = "\1\3";
static_assert(kEmptyArray[0] == mark::kOpenArray && kEmptyArray[1] == mark::kCloseArray);
static_assert(kEmptyObject[0] == mark::kOpenObject && kEmptyObject[1] == mark::kCloseObject);

enum class Condition { kAlways, kIfAbsent, kIfPresent };

bool names_root(std::string_view path) { return path == "$" || path == "."; }

// Where a new value is to go. With no targets and not the root, that is nowhere.
struct Destination {
  bool exists() const { return is_root || !targets.empty(); }

  bool is_root = false;
  Targets targets;
  std::string new_name;  // If set, the target is an object that gets a member.
};

// Only a path of plain names and indexes can add a value, and only as a member of an object that exists.
Result<Destination> find_new_member(Value root, const Path& path, const Parsed& value) {
  static constexpr Error kNotDefinite{"Err wrong static path"};
  static constexpr Error kBadIndex{"ERR array index out of range"};
  if (!path.is_definite()) return kNotDefinite;
  if (RK_TRY(path.first_match(root))) return Destination{};
  const auto* last = std::get_if<step::Name>(&path.steps().back());
  if (last == nullptr) return kBadIndex;
  Targets parent = RK_TRY(Targets::find(root, path.parent(), [&](const Match& match) -> Result<bool> {
    if (!match.value.is(Kind::kObject)) return false;
    RK_TRY(check_depth(match.depth + 1, value));
    RK_TRY(check_document_size(root.document_bytes() + last->name.size() + value.packed.size()));
    return true;
  }));
  return Destination{.targets = std::move(parent), .new_name = last->name};
}

Result<Destination> find_destination(const Call& call, const Document& document, std::string_view path_text,
                                     const Parsed& value, Condition condition = Condition::kAlways) {
  static constexpr Error kNotAtRoot{"ERR new objects must be created at the root"};
  RK_TRY(check_document_size(value.packed.size()));
  if (!document.exists() && condition == Condition::kIfPresent) return Destination{};
  if (names_root(path_text))
    return Destination{.is_root = !document.exists() || condition != Condition::kIfAbsent};
  if (!document.exists()) return kNotAtRoot;
  const Path path = RK_TRY(Path::compile(path_text));
  if (condition != Condition::kIfAbsent) {
    Targets targets = RK_TRY(Targets::find(document.root(), path, [&](const Match& match) -> Result<bool> {
      RK_TRY(check_depth(match.depth, value));
      return true;
    }));
    RK_TRY(check_growth(call, document.root(), targets, value.packed.size()));
    if (!targets.empty() || condition == Condition::kIfPresent)
      return Destination{.targets = std::move(targets)};
  }
  return find_new_member(document.root(), path, value);
}

Status put(Document& document, Destination destination, std::string_view packed) {
  if (destination.is_root) document.assign(packed);
  destination.targets.keep_outermost();
  return destination.targets.change_each(document, [&](const Target& target) {
    if (destination.new_name.empty()) {
      document.replace(target.place.value, packed);
    } else {
      document.add_member(target.place.value, destination.new_name, packed);
    }
    return kOk;
  });
}

// The word after FORMAT.
Status check_input_format(const Call& call, Args& args) {
  static constexpr Error kUnknown{"ERR wrong format"};
  static constexpr Error kNoBson{"ERR redkite does not have FORMAT BSON"};
  if (!args.more()) return wrong_arity(call.command());
  const std::string_view format = args.next();
  if (format == "BSON") return kNoBson;
  return format == "JSON" || format == "STRING" ? Status(kOk) : kUnknown;
}

// The word after FPHA.
Result<const Precision*> parse_precision(const Call& call, Args& args) {
  static constexpr Error kUnknown{"ERR invalid FPHA type"};
  if (!args.more()) return wrong_arity(call.command());
  if (args.take("BF16")) return &kBFloat16;
  if (args.take("FP16")) return &kFloat16;
  if (args.take("FP32")) return &kFloat32;
  if (args.take("FP64")) return &kFloat64;
  return kUnknown;
}

Status json_set(Call& call) {
  Condition condition = Condition::kAlways;
  const Precision* precision = nullptr;
  for (Args args(call.args_from(4)); args.more();) {
    if (condition == Condition::kAlways && args.take("NX")) {
      condition = Condition::kIfAbsent;
    } else if (condition == Condition::kAlways && args.take("XX")) {
      condition = Condition::kIfPresent;
    } else if (args.take("FORMAT")) {
      RK_TRY(check_input_format(call, args));
    } else if (args.take("FPHA")) {
      precision = RK_TRY(parse_precision(call, args));
    } else {
      return err::kSyntax;
    }
  }
  auto document = RK_TRY(edit_document(call, call.arg(1), kSetEvent));
  Parsed value = RK_TRY(parse(call.arg(3)));
  if (precision != nullptr) value.packed = RK_TRY(with_narrowed_arrays(value.value(), *precision));
  Destination destination = RK_TRY(find_destination(call, *document, call.arg(2), value, condition));
  if (!destination.exists()) return call.reply().null();
  RK_TRY(put(*document, std::move(destination), value.packed));
  return call.reply().ok();
}

Status json_mset(Call& call) {
  if (call.arg_count() % 3 != 1) return wrong_arity(call.command());
  std::vector<Parsed> values;
  for (size_t i = 1; i < call.arg_count(); i += 3) {
    auto document = RK_TRY(edit_document(call, call.arg(i), kMsetEvent));
    Result<Parsed> value = parse(call.arg(i + 2));
    values.push_back(value.ok() ? value.take() : Parsed{});
    RK_TRY(find_destination(call, *document, call.arg(i + 1), values.back()));
    RK_TRY(value.status());
  }
  // If a key comes twice, the first change may leave the second with nowhere to go.
  for (size_t i = 1; i < call.arg_count(); i += 3) {
    auto document = RK_TRY(edit_document(call, call.arg(i), kMsetEvent));
    auto destination = find_destination(call, *document, call.arg(i + 1), values[i / 3]);
    if (destination.ok()) RK_TRY(put(*document, destination.take(), values[i / 3].packed));
  }
  return call.reply().ok();
}

// As RFC 7386 has it. The route must lead somewhere.
void merge(Document& document, const Route& route, Value patch) {
  const auto target = [&] { return route.follow(document.root())->value; };
  if (!patch.is(Kind::kObject)) return document.replace(target(), patch.packed());
  if (!target().is(Kind::kObject)) document.replace(target(), kEmptyObject);
  for (Items members(patch); members.next();) {
    const Value object = target();
    const Value value = members.value();
    const std::optional<Value> old = object.member(members.name());
    if (value.is(Kind::kNull)) {
      if (old) document.erase_member(object, members.name());
    } else if (value.is(Kind::kObject)) {
      if (!old) document.add_member(object, members.name(), kEmptyObject);
      merge(document, route.to_member(members.name()), value);
    } else if (old) {
      document.replace(*old, value.packed());
    } else {
      document.add_member(object, members.name(), value.packed());
    }
  }
}

Status json_merge(Call& call) {
  for (Args args(call.args_from(4)); args.more();) {
    if (!args.take("FORMAT")) return err::kSyntax;
    RK_TRY(check_input_format(call, args));
  }
  auto document = RK_TRY(edit_document(call, call.arg(1), kMergeEvent));
  const Parsed patch = RK_TRY(parse(call.arg(3)));
  Destination destination = RK_TRY(find_destination(call, *document, call.arg(2), patch));
  if (!destination.exists()) return call.reply().null();
  if (!document.exists() || !destination.new_name.empty()) {
    RK_TRY(put(*document, std::move(destination), patch.packed));
    return call.reply().ok();
  }
  if (destination.is_root) {
    RK_TRY(check_document_size(document->root().document_bytes() + patch.packed.size()));
    merge(*document, Route({document->root()}), patch.value());
  }
  RK_TRY(destination.targets.change_each(*document, [&](const Target& target) {
    merge(*document, target.route, patch.value());
    return kOk;
  }));
  if (!document.changed()) document->count_as_changed();
  return call.reply().ok();
}

Status json_del(Call& call) {
  auto document = RK_TRY(edit_document(call, call.arg(1), kDelEvent));
  if (!document.exists()) return call.reply().integer(0);
  const Path path = RK_TRY(Path::compile(path_or_root(call, 2)));
  if (path.is_root()) {
    document.erase();
    return call.reply().integer(1);
  }
  Targets targets = RK_TRY(Targets::find(document->root(), path, [](const Match&) { return true; }));
  targets.keep_outermost();
  size_t deleted = 0;
  RK_TRY(targets.change_each(*document, [&](const Target& target) {
    if (target.place.name.empty()) {
      document->erase_element(target.place.parent, target.place.index);
    } else {
      document->erase_member(target.place.parent, std::string(target.place.name));
    }
    ++deleted;
    return kOk;
  }));
  if (deleted > 0 && document->root().empty()) document.erase();
  return call.reply().value(deleted);
}

bool can_be_cleared(Value value) {
  return value.is_container() ? !value.empty() : value.is_number() && value.as_double() != 0;
}

Status json_clear(Call& call) {
  if (call.arg_count() > 3) return wrong_arity(call.command());
  auto document = RK_TRY(edit_existing(call, kClearEvent));
  const Path path = RK_TRY(Path::compile(path_or_root(call, 2)));
  Targets targets = RK_TRY(
      Targets::find(document->root(), path, [](const Match& match) { return can_be_cleared(match.value); }));
  targets.keep_outermost();

  RK_TRY(targets.change_each(*document, [&](const Target& target) {
    const Value value = target.place.value;

    document->replace(value, value.is_number() ? "0" : value.is(Kind::kArray) ? kEmptyArray : kEmptyObject);
    return kOk;
  }));
  return call.reply().value(targets.size());
}

// clang-format off
constexpr Command kCommands[] = {
    {"json.set", json_set, min_words(4), kWrite | kGrows, {key(use::kUpdate)},
     "key path json [NX | XX] [FPHA <BF16 | FP16 | FP32 | FP64>]",
     "Stores a JSON document, or replaces or adds a value in one."},
    {"json.mset", json_mset, min_words(4), kWrite | kGrows, {keys(use::kUpdate, 1, -1, 3)},
     "key path json [key path json ...]", "Does the work of several JSON.SETs, or of none if one is refused."},
    {"json.merge", json_merge, min_words(4), kWrite | kGrows, {key(use::kUpdate)},
     "key path json", "Applies a merge patch, in which null removes a member."},
    {"json.del", json_del, min_words(2), kWrite, {key(use::kRemove)},
     "key [path]", "Removes values, and the key if that leaves its document empty."},
    {"json.forget", json_del, min_words(2), kWrite, {key(use::kRemove)}, "key [path]", "The same as JSON.DEL."},
    {"json.clear", json_clear, min_words(2), kWrite, {key(use::kUpdate)},
     "key [path]", "Empties arrays and objects, and sets numbers to zero."},
};
// clang-format on

}  // namespace

void add_set_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::json
