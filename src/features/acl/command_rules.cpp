#include "features/acl/command_rules.hpp"

#include <algorithm>

#include "features/acl/absent_names.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/text.hpp"

namespace rk {

Status CommandRules::apply(std::string_view rule, CommandTable& commands) {
  RK_CHECK(rule.starts_with('+') || rule.starts_with('-'));
  const bool allowed = rule.front() == '+';
  const std::string_view name = rule.substr(1);
  if (equals_ignoring_case(name, "@all")) {
    *this = {};
    starts_from_all_ = allowed;
    return kOk;
  }
  if (name.starts_with('@')) {
    const Categories category = commands.find_category(name.substr(1));
    if (category == 0 && !is_absent_category(name.substr(1))) return kUnknownInRule;
    for (const CommandEntry& command : commands.all()) {
      if ((command.categories & category) != 0) set(command, allowed);
    }
  } else if (const CommandEntry* command = commands.find_row(name)) {
    set(*command, allowed);
    for (const CommandEntry* subcommand : command->subcommands) set(*subcommand, allowed);
  } else if (!is_absent_command(name, commands)) {
    RK_TRY(allowed ? allow_first_argument(name, commands) : kUnknownInRule);
  }
  remember(lowercase(rule));
  return kOk;
}

Status CommandRules::allow_first_argument(std::string_view name, CommandTable& commands) {
  static constexpr Error kTooDeep{"Allowing first-arg of a subcommand is not supported"};
  const size_t bar = name.rfind('|');
  const CommandEntry* command =
      bar == std::string_view::npos ? nullptr : commands.find_row(name.substr(0, bar));
  if (command == nullptr) return kUnknownInRule;
  if (command->container != nullptr) return kTooDeep;
  const std::string_view argument = name.substr(bar + 1);
  if (argument.empty()) return kBadRule;
  if (!command->subcommands.empty()) return kUnknownInRule;
  std::pair allowance(command->id, lowercase(argument));
  if (std::ranges::count(first_arguments_, allowance) == 0) first_arguments_.push_back(std::move(allowance));
  return kOk;
}

void CommandRules::set(const CommandEntry& command, bool allowed) {
  if (allowed_.size() <= command.id) allowed_.resize(command.id + 1, starts_from_all_);
  allowed_[command.id] = allowed;
  std::erase_if(first_arguments_,
                [&command](const auto& allowance) { return allowance.first == command.id; });
}

void CommandRules::remember(std::string rule) {
  const std::string name = rule.substr(1);
  std::erase_if(rules_, [&name](std::string_view earlier) {
    return earlier.substr(1) == name || earlier.substr(1).starts_with(name + '|');
  });
  rules_.push_back(std::move(rule));
}

bool CommandRules::allows(const CommandEntry& command, Argv argv) const {
  if (command.id < allowed_.size() ? allowed_[command.id] : starts_from_all_) return true;
  return argv.size() > 1 && std::ranges::any_of(first_arguments_, [&](const auto& allowance) {
           return allowance.first == command.id && equals_ignoring_case(allowance.second, argv[1]);
         });
}

std::string CommandRules::describe() const {
  std::string text = starts_from_all_ ? "+@all" : "-@all";
  for (const std::string& rule : rules_) text.append(" ").append(rule);
  return text;
}

}  // namespace rk
