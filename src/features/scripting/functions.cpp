#include "features/scripting/functions.hpp"

#include <set>

#include "features/scripting/redis_library.hpp"
#include "redkite/base/log.hpp"

namespace rk::lua {

Functions::Functions(Engine& engine)
    : engine_(engine),
      sources_(engine.feature<FunctionSources>()),
      on_replaced_(sources_.replaced, [this] { compile_loaded_sources(); }) {}

Sandbox& Functions::sandbox() {
  if (!sandbox_) install_redis_library(sandbox_.emplace(engine_.config), engine_.feature<Runner>());
  return *sandbox_;
}

const Function* Functions::find(std::string_view name) const {
  auto found = by_name_.find(name);
  if (found == by_name_.end()) found = by_name_.find(lowercase(name));
  return found == by_name_.end() ? nullptr : found->second.function;
}

Status Functions::load(std::span<const std::string> sources, Policy policy) {
  RK_TRY(install(sources, policy));
  if (policy == Policy::kFlush) sources_.clear();
  for (const std::string& source : sources) sources_.put(*parse_library_name(source), source);
  return kOk;
}

Status Functions::install(std::span<const std::string> sources, Policy policy) {
  Libraries added;
  Status status = compile(sources, added);
  if (status.ok()) status = check_names(added, policy);
  if (!status.ok()) {
    for (const auto& [name, functions] : added) release(functions);
    return status;
  }
  while (policy == Policy::kFlush && !libraries_.empty()) remove(libraries_.begin());
  for (const auto& [library, functions] : added) {
    if (const auto old = libraries_.find(library); old != libraries_.end()) remove(old);
  }
  for (const auto& [library, functions] : added) {
    for (const Function& function : functions) by_name_[lowercase(function.name)] = {&function, library};
  }
  libraries_.merge(added);
  return kOk;
}

Status Functions::compile(std::span<const std::string> sources, Libraries& compiled) {
  for (const std::string& source : sources) {
    const auto [library, is_new] = compiled.try_emplace(RK_TRY(parse_library_name(source)));
    if (!is_new) return fail("ERR Library '{}' already exists", library->first);
    RK_TRY(register_functions(sandbox(), engine_.clock, source, library->second));
  }
  return kOk;
}

Status Functions::check_names(const Libraries& added, Policy policy) const {
  std::set<std::string> seen;
  for (const auto& [library, functions] : added) {
    if (policy == Policy::kAppend && libraries_.contains(library))
      return fail("ERR Library {} already exists", library);
    for (const Function& function : functions) {
      const auto [name, is_new] = seen.insert(lowercase(function.name));
      const auto old = by_name_.find(*name);
      const bool old_stays =
          old != by_name_.end() && policy != Policy::kFlush && !added.contains(old->second.library);
      if (!is_new || old_stays) return fail("ERR Function {} already exists", function.name);
    }
  }
  return kOk;
}

void Functions::release(const std::vector<Function>& functions) {
  for (const Function& function : functions)
    luaL_unref(sandbox().state(), LUA_REGISTRYINDEX, function.reference);
}

void Functions::remove(Libraries::iterator library) {
  for (const Function& function : library->second) by_name_.erase(lowercase(function.name));
  release(library->second);
  libraries_.erase(library);
}

bool Functions::erase(std::string_view library) {
  if (!sources_.all().contains(library)) return false;
  if (const auto found = libraries_.find(library); found != libraries_.end()) remove(found);
  sources_.erase(library);
  return true;
}

void Functions::flush() {
  forget_all();
  sources_.clear();
}

void Functions::forget_all() {
  by_name_.clear();
  libraries_.clear();
  sandbox_.reset();
}

// A library that fails keeps its source, so that the next snapshot does not lose it.
void Functions::compile_loaded_sources() {
  forget_all();
  for (const auto& [name, source] : sources_.all()) {
    if (const Status status = install({&source, 1}, Policy::kAppend); !status.ok())
      log::warning("Function library {} cannot be called: {}", name, status.error().text);
  }
}

}  // namespace rk::lua
