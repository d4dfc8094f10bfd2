// Applies the conf file's rename-command lines.

#include <stdexcept>

#include "features/acl/absent_names.hpp"
#include "features/acl/install.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

void rename_commands(Engine& engine) {
  for (const auto& [words, origin] : engine.config.renamed_commands) {
    if (engine.commands.rename(words[0], words[1])) continue;
    const bool is_unknown = engine.commands.find(words[0]) == nullptr;
    if (is_unknown && is_absent_command(words[0], engine.commands)) continue;
    // The new name is often a secret, so the message leaves it out.
    const char* fault = is_unknown ? "there is no such command" : "its new name is taken";
    throw std::runtime_error(
        fmt::format("{}: rename-command cannot rename '{}': {}", origin, words[0], fault));
  }
}

}  // namespace rk
