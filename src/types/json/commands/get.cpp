// JSON.GET and JSON.MGET.

#include <algorithm>
#include <unordered_set>

#include "redkite/base/hash.hpp"
#include "types/json/commands/common.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/strings.hpp"

namespace rk::json {
namespace {

enum class GetFormat { kOneText, kScalarsExpanded, kExpanded };

struct GetOptions {
  Style style;
  GetFormat format = GetFormat::kOneText;
  std::vector<std::string_view> paths;
};

Result<GetFormat> parse_get_format(std::string_view name) {
  if (name == "STRING") return GetFormat::kOneText;
  if (name == "EXPAND1") return GetFormat::kScalarsExpanded;
  if (name == "EXPAND") return GetFormat::kExpanded;
  return kBadReplyFormat;
}

Result<GetOptions> parse_get_options(const Call& call) {
  GetOptions options;
  for (Args args(call.args_from(2)); args.more();) {
    std::string_view format;
    std::string_view* option = nullptr;
    if (args.take("INDENT")) {
      option = &options.style.indent;
    } else if (args.take("NEWLINE")) {
      option = &options.style.newline;
    } else if (args.take("SPACE")) {
      option = &options.style.space;
    } else if (args.take("FORMAT")) {
      if (!call.reply().speaks_resp3()) return kNotOnResp2;
      option = &format;
    } else {
      if (!args.take("NOESCAPE")) options.paths.push_back(args.next());
      continue;
    }
    if (!args.more()) return wrong_arity(call.command());
    *option = args.next();
    if (option == &format) options.format = RK_TRY(parse_get_format(format));
  }
  return options;
}

enum class Shown { kFirstMatch, kAllMatches };

Shown shown_for(const Path& path) { return path.is_legacy() ? Shown::kFirstMatch : Shown::kAllMatches; }

Status print_matches(Printer& printer, Value root, const Path& path, Shown shown, WorkDone* work = nullptr) {
  if (shown == Shown::kFirstMatch) {
    const std::optional<Value> match = RK_TRY(path.first_match(root, work));
    if (!match) return kNoPath;
    printer.value(*match);
  } else {
    printer.open('[');
    RK_TRY(path.walk(
        root,
        [&](const Match& match) {
          printer.begin_item();
          printer.value(match.value);
          return !printer.is_full();
        },
        work));
    printer.close(']');
  }
  return printer.is_full() ? kReplyTooLong : Status(kOk);
}

Status print_by_path(Printer& printer, Value root, const std::vector<std::string_view>& paths) {
  const bool all_legacy = std::ranges::all_of(paths, [](auto text) { return Path::is_legacy(text); });
  std::unordered_set<std::string_view, StringHash> seen;
  WorkDone work;
  printer.open('{');
  for (const std::string_view text : paths) {
    if (!seen.insert(text).second) continue;
    const std::optional<Path> path = RK_TRY(compile_leniently(text));
    if (!path) continue;
    printer.begin_item(quoted(text));
    RK_TRY(print_matches(printer, root, *path, all_legacy ? Shown::kFirstMatch : Shown::kAllMatches, &work));
  }
  printer.close('}');
  return kOk;
}

Status reply_match_by_match(Call& call, Value root, GetOptions options) {
  if (options.paths.empty()) options.paths.emplace_back("$");
  std::vector<Value> matches;
  std::vector<size_t> ends;
  WorkDone work;
  for (const std::string_view text : options.paths) {
    if (const std::optional<Path> path = RK_TRY(compile_leniently(text)))
      RK_TRY(path->for_each_match(
          root, [&](Value match) { matches.push_back(match); }, &work));
    ends.push_back(matches.size());
    if (matches.size() * sizeof(Value) > longest_reply(call, root)) return kReplyTooLong;
  }
  RK_TRY(check_reply_size(call, root, matches));
  const auto stays_text = [&](Value match) {
    return options.format != GetFormat::kExpanded && is_shown_as_text(match);
  };
  std::vector<std::string> texts;
  size_t room = longest_reply(call, root);
  for (const Value match : matches) {
    if (!stays_text(match)) continue;
    Printer printer(texts.emplace_back(), options.style, room);
    printer.value(match);
    if (printer.is_full()) return kReplyTooLong;
    room -= texts.back().size();
  }
  call.reply().array(ends.size());
  auto text = texts.begin();
  size_t i = 0;
  for (const size_t end : ends) {
    for (call.reply().array(end - i); i < end; ++i) {
      if (stays_text(matches[i])) {
        call.reply().bulk(*text++);
      } else {
        reply_expanded(call.reply(), matches[i]);
      }
    }
  }
  return kOk;
}

// Usually there is then just one allocation.
std::string room_for_text(Value root, const Path& path) {
  constexpr size_t kUsualPartBytes = 200;
  std::string text;
  text.reserve(path.is_root() ? root.document_bytes() + root.document_bytes() / 8 + 2 : kUsualPartBytes);
  return text;
}

Result<std::string> print_at(const Call& call, Value root, const Path& path, const Style& style) {
  std::string text = room_for_text(root, path);
  Printer printer(text, style, longest_reply(call, root));
  RK_TRY(print_matches(printer, root, path, shown_for(path)));
  return text;
}

Status json_get(Call& call) {
  const GetOptions options = RK_TRY(parse_get_options(call));
  const auto document = RK_TRY(read_document(call, call.arg(1)));
  if (!document.exists()) return call.reply().null();
  const Value root = document->root();
  if (options.format != GetFormat::kOneText) return reply_match_by_match(call, root, options);
  if (options.paths.size() <= 1) {
    const Path path = RK_TRY(Path::compile(options.paths.empty() ? "." : options.paths[0]));
    return call.reply().bulk(RK_TRY(print_at(call, root, path, options.style)));
  }
  std::string text;
  Printer printer(text, options.style, longest_reply(call, root));
  RK_TRY(print_by_path(printer, root, options.paths));
  return call.reply().bulk(text);
}

Status json_mget(Call& call) {
  const std::optional<Path> path = RK_TRY(compile_leniently(call.last_arg()));
  const Argv keys = call.argv().subspan(1, call.arg_count() - 2);
  call.reply().array(keys.size());
  for (const std::string_view key : keys) {
    const ReadScope scope(call.keyspace());
    auto document = read_document(call, key);
    const bool can_match = path && document.ok() && document->exists();
    Result<std::string> text = can_match ? print_at(call, (*document)->root(), *path, {}) : kNoPath;
    if (text.ok()) {
      call.reply().bulk(*text);
    } else if (text.status().is(kNoPath)) {
      call.reply().null();
    } else {
      call.reply().error(text.status().error());
    }
  }
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"json.get", json_get, min_words(2), kRead | kQuick, {key(use::kRead)},
     "key [INDENT indent] [NEWLINE newline] [SPACE space] [FORMAT <STRING | EXPAND1 | EXPAND>] [path [path ...]]",
     "Gives a JSON document, or the values at some paths, as text."},
    {"json.mget", json_mget, min_words(3), kRead, {keys(use::kRead, 1, -2)},
     "key [key ...] path", "Gives the value at one path in several documents."},
};
// clang-format on

}  // namespace

void add_get_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::json
