// One Lua state that is safe for clients' code: docs/security.md says against what.
//
// Only `compile` and `call` can fail for lack of memory. Between them the limit is lifted, so that the server
// can pass arguments and read results without protection, provided that it triggers no metamethod.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "features/scripting/lua/lua.hpp"
#include "redkite/base/status.hpp"

namespace rk {
struct Config;
}

namespace rk::lua {

class Sandbox {
 public:
  // What stays at the bottom of the stack. Most are strings that would otherwise be hashed for each script.
  enum Slot {
    kErrorHandler = 1,
    kGlobals,  // The real table.
    kBallast,
    kKeysName,
    kArgvName,
    kErrName,
    kOkName,
    kDoubleName,
    kBigNumberName,
    kVerbatimName,
    kMapName,
    kSetName,
    kFormatName,
    kStringName,
    kFromCommandName,
    kLastSlot = kFromCommandName,
  };

  struct Failure {
    std::string text;   // An error reply.
    std::string place;  // "@user_script:3", if known.
    bool from_command = false;
  };

  explicit Sandbox(const Config& config);
  Sandbox(const Sandbox&) = delete;

  static Sandbox& of(lua_State* lua);
  lua_State* state() const { return state_.get(); }
  // For INFO. Garbage is left out if that is cheap to do.
  size_t measure_bytes();
  // For buffers outside Lua's heap.
  size_t limit_bytes() const;

  // Pushes the function, or gives Lua's message.
  Status compile(std::string_view source, const char* chunk_name);
  // Calls the function below the arguments. On success its one result is on top.
  std::optional<Failure> call(int argument_count, const std::function<void(lua_State*)>& watch);
  // From `watch`: ends the call with this error reply, whatever the script does to catch it.
  [[noreturn]] void abort_call(lua_State* lua, std::string_view text);
  bool is_aborting() const { return aborting_; }
  // Whether the error table at this positive index came from a command.
  bool is_from_command(int index) const;
  // Empties the stack down to the slots, and frees what a large call left behind.
  void tidy();

 private:
  // An untouched block that counts as live. Without it, so small a heap is collected every few dozen scripts.
  static constexpr size_t kBallastBytes = size_t{256} * 1024;

  static void* reallocate(void* self, void* block, size_t old_size, size_t new_size);
  static void on_instructions(lua_State* lua, lua_Debug* /*unused*/);
  static int note_place(lua_State* lua);
  Failure describe_failure(int outcome);
  void collect();

  const Config& config_;
  size_t used_bytes_ = 0;
  size_t ceiling_bytes_ = SIZE_MAX;
  size_t live_bytes_ = 0;  // After the last full collection.
  const std::function<void(lua_State*)>* watch_ = nullptr;
  bool aborting_ = false;
  std::string place_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> state_;
};

// Set in the table of an error that came from a command. Scripts can see it, so it has Redis's name.
inline constexpr const char* kFromCommandField = "ignore_error_stats_update";

// Pushes a field of the table at a positive index, ignoring its metatable, and gives the field's type.
inline int push_raw_field(lua_State* lua, int index, std::string_view name) {
  push(lua, name);
  lua_rawget(lua, index);
  return lua_type(lua, -1);
}

}  // namespace rk::lua
