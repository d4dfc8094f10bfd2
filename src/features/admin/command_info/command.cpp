// COMMAND: the command table, as clients read it.

#include <algorithm>

#include "features/admin/command_info/command_docs.hpp"
#include "features/admin/command_info/command_info.hpp"
#include "features/admin/parts.hpp"
#include "redkite/base/glob.hpp"

namespace rk {
namespace {

std::vector<const CommandEntry*> top_level_commands(CommandTable& table) {
  std::vector<const CommandEntry*> commands;
  for (const CommandEntry& command : table.all()) {
    if (command.container == nullptr && is_offered(command)) commands.push_back(&command);
  }
  return commands;
}

// The commands that arguments 2 and up name, with null for each unknown one; or else all of them.
std::vector<const CommandEntry*> chosen_commands(Call& call) {
  CommandTable& table = call.engine().commands;
  if (call.arg_count() <= 2) return top_level_commands(table);
  std::vector<const CommandEntry*> commands;
  for (const std::string_view name : call.args_from(2)) commands.push_back(find_offered(table, name));
  return commands;
}

Status command_info(Call& call) {
  const auto commands = chosen_commands(call);
  call.reply().array(commands.size());
  for (const CommandEntry* command : commands) {
    if (command == nullptr) {
      call.reply().null();
    } else {
      write_command_info(call.reply(), call.engine().commands, *command);
    }
  }
  return kOk;
}

Status command_docs(Call& call) {
  auto commands = chosen_commands(call);
  std::erase(commands, nullptr);
  call.reply().map(commands.size());
  for (const CommandEntry* command : commands) write_command_docs(call.reply(), *command);
  return kOk;
}

Status command_count(Call& call) {
  return call.reply().value(top_level_commands(call.engine().commands).size());
}

using Filter = std::function<bool(const CommandEntry&)>;

Result<Filter> parse_filter(const CommandTable& table, Args args) {
  if (!args.more()) return [](const CommandEntry&) { return true; };
  if (args.remaining() != 3 || !args.take("FILTERBY")) return err::kSyntax;
  if (args.take("MODULE")) {
    return [name = args.next()](const CommandEntry& command) {
      return command.group->module != nullptr && equals_ignoring_case(command.group->module->name, name);
    };
  }
  if (args.take("ACLCAT")) {
    return [wanted = table.find_category(args.next())](const CommandEntry& command) {
      return (command.categories & wanted) != 0;
    };
  }
  if (args.take("PATTERN")) {
    return [pattern = args.next()](const CommandEntry& command) {
      return glob_matches(pattern, command.name, LetterCase::kIgnore);
    };
  }
  return err::kSyntax;
}

Status command_list(Call& call) {
  const Filter passes = RK_TRY(parse_filter(call.engine().commands, Args(call.args_from(2))));
  RK_TRY(check_glob(call.last_arg()));
  std::vector<std::string_view> names;
  for (const CommandEntry& command : call.engine().commands.all()) {
    if (is_offered(command) && passes(command)) names.push_back(command.name);
  }
  return call.reply().values(names);
}

struct FoundKey {
  std::string_view name;
  uint16_t use;
};

Result<std::vector<FoundKey>> find_keys(Call& call) {
  static constexpr Error kUnknown{"ERR Invalid command specified"};
  static constexpr Error kKeyless{"ERR The command has no key arguments"};
  static constexpr Error kBadArity{"ERR Invalid number of arguments specified for command"};
  static constexpr Error kBadArguments{"ERR Invalid arguments specified for command"};
  const Argv words = call.args_from(2);
  const CommandEntry* command = call.engine().commands.resolve(words);
  if (command == nullptr) return kUnknown;
  const KeySpec& first = command->keys[0];
  if (first.kind == KeySpec::Kind::kNone || (first.use & use::kNotKey) != 0) return kKeyless;
  if (!command->accepts(words.size())) return kBadArity;
  std::vector<FoundKey> found;
  if (!command->for_each_key(words, [&](size_t index, uint16_t use) {
        found.push_back({words[index], use});
      }))
    found.clear();
  if (found.empty() && (command->flags & kNoMandatoryKeys) == 0) return kBadArguments;
  return found;
}

Status command_getkeys(Call& call) {
  const auto found = RK_TRY(find_keys(call));
  call.reply().array(found.size());
  for (const FoundKey& key : found) call.reply().bulk(key.name);
  return kOk;
}

Status command_getkeysandflags(Call& call) {
  const auto found = RK_TRY(find_keys(call));
  call.reply().array(found.size());
  for (const FoundKey& key : found) {
    call.reply().array(2);
    call.reply().bulk(key.name);
    write_key_use(call.reply(), key.use & ~(use::kIncomplete | use::kVariable));
  }
  return kOk;
}

constexpr Command::Extras kPlain{.categories = category::kConnection};
constexpr Command::Extras kAsksOfAnother{.categories = category::kConnection, .inner_command = 2};
constexpr Command::Extras kInAnyOrder{.categories = category::kConnection, .tips = tips::kUnordered};

// clang-format off
constexpr Command kCommands[] = {
    {"command", command_info, min_words(1), kAnyTime, {}, "", "Describes every command.", kInAnyOrder},
    {"command|count", command_count, exactly(2), kAnyTime, {}, "", "Counts the commands.", kPlain},
    {"command|info", command_info, min_words(2), kAnyTime, {},
     "[name [name ...]]", "Gives commands' arities, flags and key positions.", kInAnyOrder},
    {"command|docs", command_docs, min_words(2), kAnyTime, {},
     "[name [name ...]]", "Gives commands' summaries and arguments.", kInAnyOrder},
    {"command|list", command_list, min_words(2), kAnyTime, {},
     "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]", "Names the commands.", kInAnyOrder},
    {"command|getkeys", command_getkeys, min_words(3), kAnyTime, {},
     "command [argument ...]", "Picks out the keys of a command.", kAsksOfAnother},
    {"command|getkeysandflags", command_getkeysandflags, min_words(3), kAnyTime, {},
     "command [argument ...]", "Picks out the keys of a command, and says how it uses each.", kAsksOfAnother},
    {"command|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands.", kPlain},
};
// clang-format on

}  // namespace

void install_command_commands(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
