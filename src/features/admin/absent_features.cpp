// Modules, which redkite lacks. Clients probe for them, and get the answers of a Redis without any.

#include "features/admin/parts.hpp"

namespace rk {
namespace {

Status no_modules(Call& call) { return call.reply().array(0); }

// clang-format off
constexpr Command kModuleCommands[] = {
    {"module", nullptr, min_words(2), 0, {}, "", "Answers that there are no modules."},
    {"module|list", no_modules, exactly(2), kAdmin | kNoScript, {},
     "", "Gives an empty list, since redkite has no modules.", {.tips = tips::kUnordered}},
    {"module|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_absent_features(Engine& engine) { engine.commands.add(Group::kServer, kModuleCommands); }

}  // namespace rk
