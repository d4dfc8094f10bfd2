// The command table as documentation: for COMMAND DOCS, and as the reference page.

#include "features/admin/command_info/command_docs.hpp"

#include <algorithm>
#include <map>

#include "features/admin/command_info/reference.hpp"
#include "features/admin/command_info/syntax.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

using Kind = Argument::Kind;

// The order of the reference page: Redis's groups on data, then all others as installed, then the rest of
// Redis's.
std::vector<const Group*> groups_in_order(CommandTable& table) {
  constexpr std::array kLast = {&Group::kPubsub,     &Group::kTransactions, &Group::kScripting,
                                &Group::kConnection, &Group::kServer,       &Group::kCluster};
  std::vector<const Group*> groups = {&Group::kGeneric, &Group::kString,     &Group::kBitmap, &Group::kList,
                                      &Group::kSet,     &Group::kSortedSet,  &Group::kHash,   &Group::kStream,
                                      &Group::kGeo,     &Group::kHyperLogLog};
  groups.insert(groups.end(), kLast.begin(), kLast.end());
  for (const CommandEntry& command : table.all()) {
    if (std::ranges::count(groups, command.group) == 0)
      groups.insert(groups.end() - kLast.size(), command.group);
  }
  return groups;
}

std::string_view type_of(const Argument& argument) {
  constexpr std::string_view kKeyNames[] = {"key", "key1", "key2", "newkey", "source", "destination"};
  if (argument.kind == Kind::kKeyword) return "pure-token";
  if (argument.kind == Kind::kChoice) return "oneof";
  if (argument.kind == Kind::kSequence) return "block";
  return std::ranges::count(kKeyNames, argument.name) > 0 ? "key" : "string";
}

void write_arguments(Reply& reply, const std::vector<Argument>& arguments) {
  reply.bulk("arguments");
  reply.array(arguments.size());
  for (const Argument& argument : arguments) {
    std::vector<std::string_view> flags;
    if (argument.optional) flags.emplace_back("optional");
    if (argument.repeats) flags.emplace_back("multiple");
    if (argument.keyword_repeats) flags.emplace_back("multiple_token");
    reply.map(3 + (argument.keyword.empty() ? 0 : 1) + (flags.empty() ? 0 : 1));
    reply.field("name", argument.name);
    reply.field("type", type_of(argument));
    if (argument.parts.empty()) reply.field("display_text", argument.name);
    if (!argument.keyword.empty()) reply.field("token", argument.keyword);
    if (!flags.empty()) {
      reply.bulk("flags");
      reply.set(flags.size());
      for (const std::string_view flag : flags) reply.simple(flag);
    }
    if (!argument.parts.empty()) write_arguments(reply, argument.parts);
  }
}

std::string usage_of(const Command& command) {
  std::string usage = uppercase(command.name);
  std::ranges::replace(usage, '|', ' ');
  return command.syntax.empty() ? usage : fmt::format("{} {}", usage, command.syntax);
}

}  // namespace

void write_command_docs(Reply& reply, const CommandEntry& command) {
  const std::vector<Argument> arguments = parse_syntax(command.syntax);
  reply.bulk(command.name);
  const Module* module = command.group->module;
  reply.map((module == nullptr ? 2 : 3) + (arguments.empty() ? 0 : 1) +
            (command.subcommands.empty() ? 0 : 1));
  reply.field("summary", command.summary);
  reply.field("group", module == nullptr ? command.group->name : "module");
  if (module != nullptr) reply.field("module", module->name);
  if (!arguments.empty()) write_arguments(reply, arguments);
  if (command.subcommands.empty()) return;
  reply.bulk("subcommands");
  reply.map(command.subcommands.size());
  for (const CommandEntry* subcommand : command.subcommands) write_command_docs(reply, *subcommand);
}

std::string commands_reference(CommandTable& table) {
  std::string page =
      "# Commands\n\n"
      "Every command that redkite has. `redkite-server --commands` prints this page.\n"
      "`[x]` is optional, `<x | y>` is a choice, and `...` repeats.\n";
  for (const Group* group : groups_in_order(table)) {
    std::map<std::string, std::string_view> summaries;
    for (const CommandEntry& command : table.all()) {
      if (command.group == group && command.run != nullptr) summaries[usage_of(command)] = command.summary;
    }
    if (!summaries.empty()) page += fmt::format("\n## {}\n\n", group->title);
    for (const auto& [usage, summary] : summaries) page += fmt::format("- `{}`: {}\n", usage, summary);
  }
  return page;
}

}  // namespace rk
