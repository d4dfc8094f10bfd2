#include "features/scripting/script_cache.hpp"

#include "features/scripting/redis_library.hpp"

namespace rk::lua {
namespace {

constexpr size_t kMostRecentScripts = 500;

}  // namespace

ScriptCache::ScriptCache(Engine& engine) : engine_(engine) {}

Sandbox& ScriptCache::sandbox() {
  if (!sandbox_) install_redis_library(sandbox_.emplace(engine_.config), engine_.feature<Runner>());
  return *sandbox_;
}

size_t ScriptCache::sandbox_bytes() { return sandbox_ ? sandbox_->measure_bytes() : 0; }

Result<const Program*> ScriptCache::add(std::string_view source, Keep keep) {
  const auto found = by_source_.find(source);
  const auto script = found != by_source_.end() ? found->second : RK_TRY(compile(source));
  if (keep == Keep::kUntilFlush && script->keep != keep) {
    script->keep = keep;
    loaded_.splice(loaded_.end(), recent_, script);
  }
  if (recent_.size() > kMostRecentScripts) evict_oldest();
  return use(script);
}

Result<ScriptCache::Scripts::iterator> ScriptCache::compile(std::string_view source) {
  const ScriptFlags flags = RK_TRY(parse_shebang(source));
  if (const Status compiled = sandbox().compile(without_shebang(source), "@user_script"); !compiled.ok())
    return fail("ERR Error compiling script (new function): {}", compiled.error().text);
  const int reference = luaL_ref(sandbox().state(), LUA_REGISTRYINDEX);
  const auto script = recent_.insert(
      recent_.end(), {{ProgramKind::kScript, sha1_hex(source), flags, reference}, std::string(source)});
  by_source_.emplace(script->source, script);
  by_sha_.emplace(script->program.name, script);
  source_bytes_ += source.size();
  return script;
}

const Program* ScriptCache::find(std::string_view sha) {
  auto found = by_sha_.find(sha);
  if (found == by_sha_.end()) found = by_sha_.find(lowercase(sha));
  return found == by_sha_.end() ? nullptr : use(found->second);
}

const Program* ScriptCache::use(Scripts::iterator script) {
  if (script->keep == Keep::kWhileRecent) recent_.splice(recent_.end(), recent_, script);
  return &script->program;
}

void ScriptCache::evict_oldest() {
  const Script& oldest = recent_.front();
  luaL_unref(sandbox().state(), LUA_REGISTRYINDEX, oldest.program.reference);
  by_source_.erase(oldest.source);
  // Two texts can be made to share a SHA-1. The first one has it.
  if (const auto found = by_sha_.find(oldest.program.name);
      found != by_sha_.end() && found->second == recent_.begin())
    by_sha_.erase(found);
  source_bytes_ -= oldest.source.size();
  recent_.pop_front();
  ++evictions;
}

void ScriptCache::flush() {
  by_source_ = Index();
  by_sha_ = Index();
  recent_.clear();
  loaded_.clear();
  source_bytes_ = 0;
  sandbox_.reset();
}

}  // namespace rk::lua
