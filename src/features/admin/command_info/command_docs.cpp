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

struct GroupName {
  Group group;
  std::string_view name;
  std::string_view title;
};

// In the order of the reference page.
constexpr GroupName kGroups[] = {
    {Group::kGeneric, "generic", "Keys"},
    {Group::kString, "string", "Strings"},
    {Group::kBitmap, "bitmap", "Bitmaps"},
    {Group::kList, "list", "Lists"},
    {Group::kSet, "set", "Sets"},
    {Group::kSortedSet, "sorted-set", "Sorted sets"},
    {Group::kHash, "hash", "Hashes"},
    {Group::kStream, "stream", "Streams"},
    {Group::kGeo, "geo", "Geo"},
    {Group::kHyperLogLog, "hyperloglog", "HyperLogLog"},
    {Group::kLock, "lock", "Locks"},
    {Group::kCache, "cache", "Caching"},
    {Group::kBloom, "bloom", "Bloom filters"},
    {Group::kThrottle, "throttle", "Rate limits"},
    {Group::kPubsub, "pubsub", "Pub/sub"},
    {Group::kTransactions, "transactions", "Transactions"},
    {Group::kScripting, "scripting", "Scripts"},
    {Group::kConnection, "connection", "Connections"},
    {Group::kServer, "server", "Server"},
    {Group::kCluster, "cluster", "Cluster"},
};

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
  reply.map(2 + (arguments.empty() ? 0 : 1) + (command.subcommands.empty() ? 0 : 1));
  reply.field("summary", command.summary);
  reply.field("group", std::ranges::find(kGroups, command.group, &GroupName::group)->name);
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
  for (const auto& [group, name, title] : kGroups) {
    std::map<std::string, std::string_view> summaries;
    for (const CommandEntry& command : table.all()) {
      if (command.group == group && command.run != nullptr) summaries[usage_of(command)] = command.summary;
    }
    if (!summaries.empty()) page += fmt::format("\n## {}\n\n", title);
    for (const auto& [usage, summary] : summaries) page += fmt::format("- `{}`: {}\n", usage, summary);
  }
  return page;
}

}  // namespace rk
