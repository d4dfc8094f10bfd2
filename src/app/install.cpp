#include "redkite/app/install.hpp"

#include <stdexcept>

#include "redkite/acl/install.hpp"
#include "redkite/admin/install.hpp"
#include "redkite/commands/families.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/pubsub/install.hpp"
#include "redkite/replication/install.hpp"

namespace rk {
namespace {

void rename_commands(Engine& engine) {
  for (const auto& [words, origin] : engine.config.renamed_commands) {
    if (engine.commands.rename(words[0], words[1])) continue;
    // The new name is often a secret, so the message leaves it out.
    const char* fault =
        engine.commands.find(words[0]) == nullptr ? "there is no such command" : "its new name is taken";
    throw std::runtime_error(
        fmt::format("{}: rename-command cannot rename '{}': {}", origin, words[0], fault));
  }
}

}  // namespace

void install_everything(Engine& engine) {
  install_commands(engine);
  install_admin(engine);
  install_pubsub(engine);
  install_replication(engine);
  // These two stay last, since they name commands.
  install_acl(engine);
  rename_commands(engine);
}

}  // namespace rk
