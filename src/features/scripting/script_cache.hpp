// Compiled scripts, found by their text or its SHA-1. Those from SCRIPT LOAD stay until a flush. Of those
// that came only by EVAL, the most recently used stay.
#pragma once

#include <list>

#include "features/scripting/runner.hpp"
#include "redkite/base/hash.hpp"

namespace rk::lua {

class ScriptCache {
 public:
  enum class Keep { kWhileRecent, kUntilFlush };

  explicit ScriptCache(Engine& engine);

  // The program lives until the next `add` or `flush`.
  Result<const Program*> add(std::string_view source, Keep keep);
  // In any letter case; or null.
  const Program* find(std::string_view sha);
  void flush();

  Sandbox& sandbox();
  size_t size() const { return by_sha_.size(); }
  size_t source_bytes() const { return source_bytes_; }
  size_t sandbox_bytes();
  uint64_t evictions = 0;

 private:
  struct Script {
    Program program;
    std::string source;
    Keep keep = Keep::kWhileRecent;
  };
  using Scripts = std::list<Script>;
  using Index = std::unordered_map<std::string_view, Scripts::iterator, StringHash>;

  Result<Scripts::iterator> compile(std::string_view source);
  const Program* use(Scripts::iterator script);
  void evict_oldest();

  Engine& engine_;
  std::optional<Sandbox> sandbox_;  // From the first use.
  Scripts recent_;                  // Oldest first.
  Scripts loaded_;
  Index by_source_;  // So that EVAL need not compute a SHA-1.
  Index by_sha_;
  size_t source_bytes_ = 0;
};

}  // namespace rk::lua
