// Which commands a selector allows, and the rules that led there, for ACL LIST to give back.
#pragma once

#include <string>
#include <vector>

#include "redkite/engine/command_table.hpp"

namespace rk {

// A faulty rule fails with one of these or its like. The text is a reason, which the caller words into an
// error.
inline constexpr Error kBadRule{"Syntax error"};
inline constexpr Error kUnknownInRule{"Unknown command or category name in ACL"};

class CommandRules {
 public:
  // Takes "+name" or "-name", with a command, "command|subcommand", "command|first-argument" or "@category".
  Status apply(std::string_view rule, CommandTable& commands);

  bool allows(const CommandEntry& command, Argv argv) const;
  bool allows_everything() const { return starts_from_all_ && rules_.empty(); }
  std::string describe() const;

 private:
  Status allow_first_argument(std::string_view name, CommandTable& commands);
  void set(const CommandEntry& command, bool allowed);
  void remember(std::string rule);

  bool starts_from_all_ = false;
  std::vector<std::string> rules_;  // Since +@all or -@all, less those that a later one has overridden.
  std::vector<bool> allowed_;       // By command ID; beyond its end, `starts_from_all_` decides.
  std::vector<std::pair<size_t, std::string>> first_arguments_;  // Command ID, and argument.
};

}  // namespace rk
