// The commands that this server has, with their statistics.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "redkite/engine/command.hpp"

namespace rk {

struct CommandStats {
  // Eight buckets for each doubling of the duration.
  using Histogram = std::array<uint64_t, 320>;
  static size_t bucket_of(int64_t duration_ns);
  static int64_t longest_ns_in(size_t bucket);

  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t rejected = 0;
  uint64_t failed = 0;
  std::unique_ptr<Histogram> histogram;  // From the first call under `latency-tracking`.
};

struct CommandEntry : Command {
  bool is_in(const Group& other) const { return group == &other; }

  size_t id = 0;  // Its place in CommandTable::all().
  const Group* group;
  Categories categories = 0;
  CommandEntry* container = nullptr;
  std::vector<CommandEntry*> subcommands;
  std::string typed_name;  // What clients call it, after any rename-command; empty if removed.
  CommandStats stats;
};

class CommandTable {
 public:
  // The group and the rows must be static. Subcommands may be added after their container, from any file.
  void add(const Group& group, std::span<const Command> rows);
  // For commands that other servers log and we offer no client. Only `find_replay_only` sees them.
  void add_replay_only(const Group& group, std::span<const Command> rows);
  // An empty name removes the command. Returns false if `from` is unknown or `to` is taken.
  bool rename(std::string_view from, std::string_view to);

  // By the first word, in any letter case; or null.
  CommandEntry* find(std::string_view typed_name) const;
  // By the row's name, such as "config|get", in any letter case, whatever has been renamed; or null.
  CommandEntry* find_row(std::string_view name);
  CommandEntry* find_replay_only(Argv argv);
  // The command or subcommand that these words call, or null. Does not check the arity.
  CommandEntry* resolve(Argv argv) const {
    RK_DCHECK(!argv.empty());
    return descend(find(argv[0]), argv);
  }
  static CommandEntry* descend(CommandEntry* command, Argv argv) {
    return command == nullptr || command->subcommands.empty() || argv.size() < 2
               ? command
               : subcommand(*command, argv[1]);
  }
  // Why these words cannot be run, given what resolve made of them.
  Status explain_refusal(const CommandEntry* resolved, Argv argv) const;

  std::deque<CommandEntry>& all() { return entries_; }

  // Those that the groups have named.
  std::span<const Module* const> modules() const { return modules_; }
  // Whether some row's name starts so, in any letter case. It looks at every row.
  bool has_prefix(std::string_view prefix) const;

  // The names of the ACL categories, by bit: Redis's, then those that groups have brought.
  std::span<const std::string_view> category_names() const { return category_names_; }
  // The category's bit, by its name in any letter case; or zero.
  Categories find_category(std::string_view name) const;

 private:
  static constexpr size_t kSlots = 2048;

  static CommandEntry* subcommand(const CommandEntry& container, std::string_view name);
  size_t slot_for(std::string_view typed_name) const;
  Categories find_or_add_category(std::string_view name);

  std::deque<CommandEntry> entries_;
  std::deque<CommandEntry> replay_only_;
  std::vector<std::string_view> category_names_{category::kNames.begin(), category::kNames.end()};
  std::vector<const Module*> modules_;
  std::array<CommandEntry*, kSlots> slots_{};
};

// For a handler whose arity the row cannot express.
Status wrong_arity(const Command& command);

}  // namespace rk
