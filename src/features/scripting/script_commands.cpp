// EVAL and SCRIPT.

#include "features/scripting/parts.hpp"
#include "features/scripting/script_cache.hpp"

namespace rk::lua {
namespace {

constexpr Error kNoSuchScript{"NOSCRIPT No matching script. Please use EVAL."};

ScriptCache& cache_of(const Call& call) { return call.engine().feature<ScriptCache>(); }

Status run(Call& call, const Program& script, size_t key_count) {
  return call.engine().feature<Runner>().run(call, cache_of(call).sandbox(), script, key_count);
}

Status eval(Call& call) {
  const size_t key_count = RK_TRY(parse_key_count(call, err::kNotInteger));
  return run(call, *RK_TRY(cache_of(call).add(call.arg(1), ScriptCache::Keep::kWhileRecent)), key_count);
}

Status evalsha(Call& call) {
  constexpr size_t kShaDigits = 40;
  if (call.arg(1).size() != kShaDigits) return kNoSuchScript;
  const size_t key_count = RK_TRY(parse_key_count(call, err::kNotInteger));
  const Program* script = cache_of(call).find(call.arg(1));
  return script == nullptr ? kNoSuchScript : run(call, *script, key_count);
}

uint32_t eval_flags(const Call& call) {
  auto flags = parse_shebang(call.arg(1));
  return flags.ok() ? flags->apply_to(call.command().flags) : call.command().flags;
}

uint32_t evalsha_flags(const Call& call) {
  const Program* script = cache_of(call).find(call.arg(1));
  return script != nullptr ? script->flags.apply_to(call.command().flags) : call.command().flags;
}

Status script_load(Call& call) {
  return call.reply().bulk(RK_TRY(cache_of(call).add(call.arg(2), ScriptCache::Keep::kUntilFlush))->name);
}

Status script_exists(Call& call) {
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view sha : call.args_from(2))
    call.reply().integer(cache_of(call).find(sha) != nullptr ? 1 : 0);
  return kOk;
}

Status script_flush(Call& call) {
  if (!has_flush_mode(call)) return fail("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  cache_of(call).flush();
  return call.reply().ok();
}

Status script_kill(Call& call) {
  RK_TRY(call.engine().feature<Runner>().kill(ProgramKind::kScript));
  return call.reply().ok();
}

Status script_debug(Call& call) {
  Args args(call.args_from(2));
  if (args.take("NO")) return call.reply().ok();
  if (args.take("YES") || args.take("SYNC")) return fail("ERR redkite does not have the Lua debugger");
  return fail("ERR Use SCRIPT DEBUG YES/SYNC/NO");
}

constexpr Command::Extras kOnEveryNode{.tips = tips::kEveryNode};

// clang-format off
constexpr Command kCommands[] = {
    {"eval", eval, min_words(3), kRunsProgram | kMayReplicate, {kProgramKeys},
     "script numkeys [key [key ...]] [arg [arg ...]]", "Runs a Lua script.", {.find_flags = eval_flags}},
    {"eval_ro", eval, min_words(3), kRunsProgram | kRead, {kReadOnlyProgramKeys},
     "script numkeys [key [key ...]] [arg [arg ...]]", "Runs a Lua script that only reads.", {.find_flags = eval_flags}},
    {"evalsha", evalsha, min_words(3), kRunsProgram | kMayReplicate, {kProgramKeys},
     "sha1 numkeys [key [key ...]] [arg [arg ...]]", "Runs a cached script.", {.find_flags = evalsha_flags}},
    {"evalsha_ro", evalsha, min_words(3), kRunsProgram | kRead, {kReadOnlyProgramKeys},
     "sha1 numkeys [key [key ...]] [arg [arg ...]]", "Runs a cached script that only reads.", {.find_flags = evalsha_flags}},
    {"script", nullptr, min_words(2), 0, {}, "", "Manages the cache of scripts."},
    {"script|debug", script_debug, exactly(3), kNoScript, {},
     "<YES | SYNC | NO>", "Accepts only NO: there is no debugger."},
    {"script|exists", script_exists, min_words(3), kNoScript, {},
     "sha1 [sha1 ...]", "Tells which of these scripts are cached.",
     {.tips = "request_policy:all_shards response_policy:agg_logical_and"}},
    {"script|flush", script_flush, min_words(2), kNoScript, {},
     "[ASYNC | SYNC]", "Forgets all scripts.", kOnEveryNode},
    {"script|help", help, exactly(2), kAnyTime, {}, "", "Lists the subcommands."},
    {"script|kill", script_kill, exactly(2), kNoScript | kWhileBusy, {},
     "", "Stops the running script, unless it has written.", kOnAnyShard},
    {"script|load", script_load, exactly(3), kNoScript | kWhileStale, {},
     "script", "Caches a script, and gives its SHA-1.", kOnEveryNode},
};
// clang-format on

}  // namespace

void add_script_commands(CommandTable& table) { table.add(Group::kScripting, kCommands); }

}  // namespace rk::lua
