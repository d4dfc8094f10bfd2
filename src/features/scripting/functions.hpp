// Compiled function libraries. Their source is in FunctionSources, which snapshots save.
#pragma once

#include <map>

#include "features/persistence/function_sources.hpp"
#include "features/scripting/runner.hpp"
#include "redkite/base/hash.hpp"

namespace rk::lua {

struct Function : Program {
  std::optional<std::string> description;
};

class Functions {
 public:
  using Libraries = std::map<std::string, std::vector<Function>, std::less<>>;
  // What happens to the libraries that are there already.
  enum class Policy { kAppend, kReplace, kFlush };

  explicit Functions(Engine& engine);

  // Adds all of them or none.
  Status load(std::span<const std::string> sources, Policy policy);
  bool erase(std::string_view library);
  void flush();

  // In any letter case; or null.
  const Function* find(std::string_view name) const;
  const Libraries& libraries() const { return libraries_; }
  size_t function_count() const { return by_name_.size(); }
  Sandbox& sandbox();
  size_t sandbox_bytes() { return sandbox_ ? sandbox_->measure_bytes() : 0; }

 private:
  Status install(std::span<const std::string> sources, Policy policy);
  Status compile(std::span<const std::string> sources, Libraries& compiled);
  Status check_names(const Libraries& added, Policy policy) const;
  void release(const std::vector<Function>& functions);
  void remove(Libraries::iterator library);
  void forget_all();
  void compile_loaded_sources();

  Engine& engine_;
  FunctionSources& sources_;
  std::optional<Sandbox> sandbox_;  // From the first use.
  Libraries libraries_;
  struct Place {
    const Function* function;
    std::string_view library;
  };
  StringMap<Place> by_name_;  // In lower case.
  Signal<void()>::Subscription on_replaced_;
};

// Checks a library's first line: "#!lua name=NAME".
Result<std::string> parse_library_name(std::string_view source);
// Runs a library's code. Whether or not that fails, the caller must release the functions that it adds.
Status register_functions(Sandbox& sandbox, const Clock& clock, std::string_view source,
                          std::vector<Function>& functions);

}  // namespace rk::lua
