// Which databases a selector allows. These rules are Valkey's: `alldbs`, `resetdbs` and `db=0,1`.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "redkite/engine/command_table.hpp"

namespace rk {

class DatabaseRules {
 public:
  static bool is_rule(std::string_view word);
  // Each rule replaces the last.
  Status apply(std::string_view rule);

  // The index of an argument that names a forbidden database. It is zero if the command would use one without
  // naming it, and nothing if all is well. `own_db` is the client's.
  std::optional<size_t> find_forbidden(const CommandEntry& command, Argv argv, int own_db) const;
  bool allows_all() const { return !allowed_; }
  bool allows(int db) const { return allows_all() || allowed_->contains(db); }
  std::string describe() const;

 private:
  std::optional<std::set<int64_t>> allowed_;  // Nothing means all.
};

}  // namespace rk
