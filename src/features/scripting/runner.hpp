// Runs one script or function at a time: checks its commands, and answers other clients with BUSY once it has
// taken too long.
#pragma once

#include "features/scripting/command_reply.hpp"
#include "features/scripting/lua/sandbox.hpp"
#include "features/scripting/script_flags.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/stopwatch.hpp"

namespace rk::lua {

enum class ProgramKind { kScript, kFunction };

struct Program {
  ProgramKind kind;
  std::string name;  // A script's is its SHA-1.
  ScriptFlags flags;
  int reference = LUA_NOREF;  // To the Lua function, in its sandbox's registry.
};

class Runner {
 public:
  struct Execution {
    Call& call;
    Sandbox& sandbox;
    const Program& program;
    Stopwatch stopwatch;
    int64_t started_ns;
    int64_t served_others_ns = 0;
    size_t used_bytes_at_start;
    bool read_only;
    bool out_of_memory;
    bool has_written = false;
    bool replicates = true;
    bool busy = false;
    bool killed = false;
    std::optional<HashSlot> slot;  // To which it is bound, once it has named a key.
  };

  explicit Runner(Engine& engine);

  // The call's words are: command, program, key count, keys, arguments.
  Status run(Call& call, Sandbox& sandbox, const Program& program, size_t key_count);
  const Execution* current() const { return execution_; }
  int64_t elapsed_ms() const;
  Status kill(ProgramKind kind);
  Status busy_error() const;

  // The rest is for the `redis` library, during a run.
  Status run_command(Argv argv);
  Result<bool> is_allowed(Argv argv);
  CommandReply& reply() { return reply_; }
  // Errors that a script gets count in INFO, but only once if it passes them on.
  void count_error(std::string_view text);
  void replicate(bool replicates) { execution_->replicates = replicates; }

 private:
  Status execute(Call& call, size_t key_count);
  Status check(Call& call);
  Status keep_to_one_slot(const Call& call);
  bool has_grown_without_end() const;
  void watch(lua_State* lua);
  Status admit_while_busy(const Call& call) const;
  void abandon();

  Engine& engine_;
  Execution* execution_ = nullptr;
  CommandReply reply_;
  std::string uncounted_error_;
  std::function<void(lua_State*)> watch_;
  Subscription<&Guards::busy> on_admit_;
  Subscription<&Hooks::stop> on_stop_;
};

// `not_integer` differs between EVAL and FCALL.
Result<size_t> parse_key_count(const Call& call, const Error& not_integer);

}  // namespace rk::lua
