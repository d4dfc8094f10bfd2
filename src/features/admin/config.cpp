// CONFIG.

#include "features/admin/parts.hpp"
#include "redkite/base/glob.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/access.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

Status get_settings(Call& call) {
  for (const std::string_view pattern : call.args_from(2)) RK_TRY(check_glob(pattern));
  const NamedValues settings = config_get(call.config(), call.args_from(2));
  call.reply().map(settings.size());
  for (const auto& [name, value] : settings) call.reply().field(name, value);
  return kOk;
}

Status set_settings(Call& call) {
  if (call.arg_count() % 2 != 0) return err::kSyntax;
  const SettingError error =
      config_set(call.engine().config, call.args_from(2), call.session().peer.is_local);
  if (error) return fail("ERR {}", *error);
  return call.reply().ok();
}

Status rewrite_file(Call& call) {
  std::vector<std::string> users;
  if (call.config().aclfile->empty()) call.engine().hooks.list_users(users);
  if (const SettingError error = config_rewrite(call.config(), users)) return fail("ERR {}", *error);
  log::notice("CONFIG REWRITE has updated {}", call.config().file);
  return call.reply().ok();
}

Status reset_stats(Call& call) {
  Engine& engine = call.engine();
  engine.stats = {};
  engine.keyspace.stats = {};
  for (CommandEntry& command : engine.commands.all()) command.stats = {};
  engine.hooks.reset_stats();
  return call.reply().ok();
}

// The value of a sensitive setting, or of a name that may be one misspelt.
bool is_sensitive_value(const Config& config, Argv words, size_t index) {
  if (index < 3) return false;
  const AnySetting* setting = config.find(words[index - 1]);
  return setting != nullptr ? setting->has(kSensitive) : index % 2 == 1;
}

// clang-format off
constexpr Command kCommands[] = {
    {"config", nullptr, min_words(2), 0, {}, "", "Reads and changes settings."},
    {"config|get", get_settings, min_words(3), kOperatorOnly, {},
     "pattern [pattern ...]", "Gives the settings whose names match."},
    {"config|set", set_settings, min_words(4), kOperatorOnly, {},
     "name value [name value ...]", "Changes all of these settings, or none.",
     {.tips = tips::kEveryNode, .is_secret = is_sensitive_value}},
    {"config|rewrite", rewrite_file, exactly(2), kOperatorOnly, {},
     "", "Writes the running settings to the conf file.", {.tips = tips::kEveryNode}},
    {"config|resetstat", reset_stats, exactly(2), kOperatorOnly, {},
     "", "Sets INFO's counters to zero.", {.tips = tips::kEveryNode}},
    {"config|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_config_commands(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
