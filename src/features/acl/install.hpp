#pragma once

namespace rk {

class Engine;

// AUTH, protected mode and the ACL family. Install it after every other command, since the configured users'
// rules name commands. Throws if they are faulty.
void install_acl(Engine& engine);

// Applies `rename-command`, after which no command may be added. Throws for a faulty line.
void rename_commands(Engine& engine);

}  // namespace rk
