// In a build without Lua, FUNCTION exists only so that an AOF or a primary can pass libraries on.

#include "features/persistence/function_sources.hpp"
#include "features/persistence/parts.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/rdb/payload.hpp"

namespace rk {
namespace {

Status keep(FunctionSources& sources, std::string_view source) {
  static constexpr Error kNoName{"ERR Missing library metadata"};
  const auto name = FunctionSources::name_in(source);
  if (!name) return kNoName;
  sources.put(*name, std::string(source));
  return kOk;
}

// These commands have succeeded once, so their options for refusing need no second look.
Status function(Call& call) {
  static constexpr Error kNoLua{"ERR This redkite was built without Lua"};
  if (!call.session().replays) return kNoLua;
  FunctionSources& sources = call.engine().feature<FunctionSources>();
  Args args(call.args_from(1));
  if (args.take("LOAD", 1)) {
    RK_TRY(keep(sources, call.last_arg()));
  } else if (args.take("DELETE", 1)) {
    sources.erase(args.next());
  } else if (args.take("FLUSH")) {
    sources.clear();
  } else if (args.take("RESTORE", 1)) {
    const std::vector<std::string> restored = RK_TRY(rdb::restore_functions(args.next()));
    if (args.take("FLUSH")) sources.clear();
    for (const std::string& source : restored) RK_TRY(keep(sources, source));
  } else {
    return err::kSyntax;
  }
  return call.reply().ok();
}

constexpr Command kCommands[] = {
    {"function", function, min_words(2), 0, {}, "subcommand [argument ...]", "Needs Lua."},
};

}  // namespace

void keep_functions_without_lua(Engine& engine) {
  if (engine.commands.find_row("function") == nullptr) engine.commands.add(Group::kServer, kCommands);
}

}  // namespace rk
