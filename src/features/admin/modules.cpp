// MODULE. redkite loads no modules, but it has the commands of some built in, and clients probe for those.

#include "features/admin/parts.hpp"
#include "features/connection/module_list.hpp"

namespace rk {
namespace {

Status module_list(Call& call) { return write_module_list(call.reply(), call.engine().commands); }

// clang-format off
constexpr Command kModuleCommands[] = {
    {"module", nullptr, min_words(2), 0, {}, "", "Tells of the modules that are built in."},
    {"module|list", module_list, exactly(2), kAdmin | kNoScript, {},
     "", "Names the modules of Redis whose commands are built in.", {.tips = tips::kUnordered}},
    {"module|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_module_commands(Engine& engine) { engine.commands.add(Group::kServer, kModuleCommands); }

}  // namespace rk
