#include "features/admin/diagnostics/redaction.hpp"

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

// Where the command that this one asks about begins, or zero.
size_t inner_command_index(std::string_view name) {
  if (name.starts_with("command|getkeys")) return 2;
  return name == "acl|dryrun" ? 3 : 0;
}

// Goes by neighbouring words rather than by the grammar, since a malformed command holds a password too.
bool is_secret(const Config& config, std::string_view name, Argv words, size_t index) {
  const auto follows = [&](std::string_view keyword, size_t distance) {
    return index > distance && equals_ignoring_case(words[index - distance], keyword);
  };
  if (name == "auth") return index >= 1;
  if (name == "hello") return follows("AUTH", 1) || follows("AUTH", 2);
  if (name == "migrate") return follows("AUTH", 1) || follows("AUTH2", 1) || follows("AUTH2", 2);
  if (name == "acl|setuser" || name == "acl|getuser" || name == "acl|deluser") return index >= 2;
  if (name != "config|set" || index < 3) return false;
  const AnySetting* setting = config.find(words[index - 1]);
  return setting != nullptr ? setting->has(kSensitive) : index % 2 == 1;
}

}  // namespace

std::vector<std::string_view> redacted_words(const Call& call) {
  std::vector<std::string_view> shown(call.argv().begin(), call.argv().end());
  const Command* command = &call.command();
  size_t start = 0;
  while (const size_t inner = inner_command_index(command->name)) {
    start += inner;
    command = start < shown.size() ? call.engine().commands.resolve(call.args_from(start)) : nullptr;
    if (command == nullptr) return shown;
  }
  for (size_t index = start; index < shown.size(); ++index) {
    if (is_secret(call.config(), command->name, call.args_from(start), index - start))
      shown[index] = "(redacted)";
  }
  return shown;
}

}  // namespace rk
