// FCALL and FUNCTION.

#include "features/scripting/functions.hpp"
#include "features/scripting/parts.hpp"
#include "redkite/base/glob.hpp"
#include "redkite/rdb/payload.hpp"

namespace rk::lua {
namespace {

using Policy = Functions::Policy;

Functions& functions_of(const Call& call) { return call.engine().feature<Functions>(); }

Status fcall(Call& call) {
  static constexpr Error kUnknown{"ERR Function not found"};
  static constexpr Error kBadCount{"ERR Bad number of keys provided"};
  const Function* function = functions_of(call).find(call.arg(1));
  if (function == nullptr) return kUnknown;
  const size_t key_count = RK_TRY(parse_key_count(call, kBadCount));
  return call.engine().feature<Runner>().run(call, functions_of(call).sandbox(), *function, key_count);
}

uint32_t fcall_flags(const Call& call) {
  const Function* function = functions_of(call).find(call.arg(1));
  return function != nullptr ? function->flags.apply_to(call.command().flags) : call.command().flags;
}

Status function_load(Call& call) {
  Policy policy = Policy::kAppend;
  for (Args args(call.args_from(2)); args.remaining() > 1; policy = Policy::kReplace) {
    if (!args.take("REPLACE")) return fail("ERR Unknown option given: {}", args.next());
  }
  const std::string source(call.last_arg());
  const std::string name = RK_TRY(parse_library_name(source));
  if (policy == Policy::kAppend && functions_of(call).libraries().contains(name))
    return fail("ERR Library '{}' already exists", name);
  RK_TRY(functions_of(call).load({&source, 1}, policy));
  return call.reply().bulk(name);
}

Status function_delete(Call& call) {
  return functions_of(call).erase(call.arg(2)) ? call.reply().ok() : fail("ERR Library not found");
}

Status function_flush(Call& call) {
  if (call.arg_count() > 3) return too_many_arguments(call);
  if (!has_flush_mode(call)) return fail("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  functions_of(call).flush();
  return call.reply().ok();
}

Status function_dump(Call& call) {
  return call.reply().bulk(rdb::dump_functions(call.engine().feature<FunctionSources>().texts()));
}

Result<Policy> parse_policy(Args args) {
  if (!args.more() || args.take("APPEND")) return Policy::kAppend;
  if (args.take("REPLACE")) return Policy::kReplace;
  if (args.take("FLUSH")) return Policy::kFlush;
  return fail("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
}

Status function_restore(Call& call) {
  if (call.arg_count() > 4) return too_many_arguments(call);
  const Policy policy = RK_TRY(parse_policy(Args(call.args_from(3))));
  const std::vector<std::string> sources = RK_TRY(rdb::restore_functions(call.arg(2)));
  RK_TRY(functions_of(call).load(sources, policy));
  return call.reply().ok();
}

void describe_function(Reply& reply, const Function& function) {
  reply.map(3);
  reply.field("name", function.name);
  reply.field("description", function.description);
  reply.bulk("flags");
  reply.set(function.flags.has.count());
  for (size_t flag = 0; flag < ScriptFlags::kNames.size(); ++flag) {
    if (function.flags.has[flag]) reply.simple(ScriptFlags::kNames[flag]);
  }
}

Status function_list(Call& call) {
  bool with_code = false;
  std::optional<std::string_view> pattern;
  for (Args args(call.args_from(2)); args.more();) {
    if (!with_code && args.take("WITHCODE")) {
      with_code = true;
    } else if (!pattern && args.take("LIBRARYNAME")) {
      if (!args.more()) return fail("ERR library name argument was not given");
      pattern = args.next();
      RK_TRY(check_glob(*pattern));
    } else {
      return fail("ERR Unknown argument {}", args.next());
    }
  }

  Reply& reply = call.reply();
  const auto list = reply.open();
  size_t count = 0;
  for (const auto& [name, functions] : functions_of(call).libraries()) {
    if (pattern && !glob_matches(*pattern, name, LetterCase::kIgnore)) continue;
    ++count;
    reply.map(with_code ? 4 : 3);
    reply.field("library_name", name);
    reply.field("engine", "LUA");
    reply.bulk("functions");
    reply.array(functions.size());
    for (const Function& function : functions) describe_function(reply, function);
    if (with_code) reply.field("library_code", call.engine().feature<FunctionSources>().all().at(name));
  }
  return reply.close(list, count);
}

Status function_stats(Call& call) {
  const Runner& runner = call.engine().feature<Runner>();
  const Runner::Execution* run = runner.current();
  if (run != nullptr && run->program.kind != ProgramKind::kFunction) return runner.busy_error();
  Reply& reply = call.reply();
  reply.map(2);
  reply.bulk("running_script");
  if (run == nullptr) {
    reply.null();
  } else {
    reply.map(3);
    reply.field("name", run->program.name);
    reply.bulk("command");
    reply.values(run->call.argv());
    reply.field("duration_ms", runner.elapsed_ms());
  }
  reply.bulk("engines");
  reply.map(1);
  reply.bulk("LUA");
  reply.map(2);
  reply.field("libraries_count", functions_of(call).libraries().size());
  return reply.field("functions_count", functions_of(call).function_count());
}

Status function_kill(Call& call) {
  RK_TRY(call.engine().feature<Runner>().kill(ProgramKind::kFunction));
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"fcall", fcall, min_words(3), kRunsProgram | kMayReplicate, {kProgramKeys},
     "function numkeys [key [key ...]] [arg [arg ...]]", "Calls a function.", {.find_flags = fcall_flags}},
    {"fcall_ro", fcall, min_words(3), kRunsProgram | kRead, {kReadOnlyProgramKeys},
     "function numkeys [key [key ...]] [arg [arg ...]]", "Calls a function that only reads.", {.find_flags = fcall_flags}},
    {"function", nullptr, min_words(2), 0, {}, "", "Manages libraries of Lua functions."},
    {"function|delete", function_delete, exactly(3), kWrite | kNoScript, {},
     "library-name", "Removes a library.", kOnEveryShard},
    {"function|dump", function_dump, exactly(2), kNoScript, {}, "", "Gives all libraries, for FUNCTION RESTORE."},
    {"function|flush", function_flush, min_words(2), kWrite | kNoScript, {},
     "[ASYNC | SYNC]", "Removes all libraries.", kOnEveryShard},
    {"function|help", help, exactly(2), kAnyTime, {}, "", "Lists the subcommands."},
    {"function|kill", function_kill, exactly(2), kNoScript | kWhileBusy, {},
     "", "Stops the running function, unless it has written.", kOnAnyShard},
    {"function|list", function_list, min_words(2), kNoScript, {},
     "[LIBRARYNAME library-name-pattern] [WITHCODE]", "Describes the libraries.", {.tips = tips::kUnordered}},
    {"function|load", function_load, min_words(3), kWrite | kGrows | kNoScript, {},
     "[REPLACE] function-code", "Adds a library.", kOnEveryShard},
    {"function|restore", function_restore, min_words(3), kWrite | kGrows | kNoScript, {},
     "serialized-value [FLUSH | APPEND | REPLACE]", "Adds the libraries of a FUNCTION DUMP.", kOnEveryShard},
    {"function|stats", function_stats, exactly(2), kNoScript | kWhileBusy, {},
     "", "Describes the running function, and counts the libraries.",
     {.tips = tips::kShardReport}},
};
// clang-format on

}  // namespace

void add_function_commands(CommandTable& table) { table.add(Group::kScripting, kCommands); }

}  // namespace rk::lua
