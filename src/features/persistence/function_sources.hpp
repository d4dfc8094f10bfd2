// The source texts of function libraries. Snapshots save them and loading brings them back, whether or not
// this build can run them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/signal.hpp"

namespace rk {

class Engine;

class FunctionSources {
 public:
  using Libraries = std::map<std::string, std::string, std::less<>>;  // Sources by name.

  explicit FunctionSources(Engine& engine) : engine_(engine) {}

  // From the first line: "#!lua name=NAME".
  static std::optional<std::string> name_in(std::string_view source);

  const Libraries& all() const { return libraries_; }
  std::vector<std::string> texts() const;

  // For FUNCTION's subcommands. Each counts as a change, so a kWrite command replicates as typed.
  void put(std::string name, std::string source);
  void erase(std::string_view name);
  void clear();

  // For loading.
  void replace_all(Libraries libraries);
  // After replace_all only: compile all() afresh.
  Signal<void()> replaced;

 private:
  Engine& engine_;
  Libraries libraries_;
};

}  // namespace rk
