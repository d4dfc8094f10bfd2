#include "features/scripting/runner.hpp"

#include <algorithm>

#include "features/acl/login.hpp"
#include "features/scripting/script_result.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/scope_exit.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::lua {
namespace {

constexpr Error kKilled{"ERR Script killed by user with SCRIPT KILL..."};

void push_words(lua_State* lua, Argv words) {
  lua_createtable(lua, static_cast<int>(words.size()), 0);
  int index = 0;
  for (const std::string_view word : words) {
    push(lua, word);
    lua_rawseti(lua, -2, ++index);
  }
}

void set_global_words(lua_State* lua, Sandbox::Slot name, Argv words) {
  lua_pushvalue(lua, name);
  push_words(lua, words);
  lua_rawset(lua, Sandbox::kGlobals);
}

std::optional<HashSlot> first_slot_of(const Call& call) {
  std::optional<HashSlot> slot;
  if (call.command().extras.routing == Routing::kAnyNode) return slot;
  call.command().for_each_key(call.argv(), [&](size_t index, uint16_t /*use*/) {
    if (!slot) slot = hash_slot_of(call.arg(index));
  });
  return slot;
}

}  // namespace

Result<size_t> parse_key_count(const Call& call, const Error& not_integer) {
  static constexpr Error kNegative{"ERR Number of keys can't be negative"};
  static constexpr Error kTooMany{"ERR Number of keys can't be greater than number of args"};
  const int64_t count = RK_TRY(parse_integer(call.arg(2), not_integer));
  if (count < 0) return kNegative;
  if (count > std::ssize(call.args_from(3))) return kTooMany;
  return static_cast<size_t>(count);
}

Runner::Runner(Engine& engine)
    : engine_(engine),
      watch_([this](lua_State* lua) { watch(lua); }),
      on_admit_(engine.guards.busy, std::bind_front(&Runner::admit_while_busy, this), Initially::kStopped),
      on_stop_(engine.hooks.stop, [this] { abandon(); }) {}

Status Runner::run(Call& call, Sandbox& sandbox, const Program& program, size_t key_count) {
  RK_CHECK(execution_ == nullptr && 3 + key_count <= call.arg_count());
  static constexpr Error kMayWrite{"ERR Can not execute a script with write flag using *_ro command."};
  static constexpr Error kNoCluster{"ERR Can not run script on cluster, 'no-cluster' flag is set."};
  const ScriptFlags flags = program.flags;
  if (flags.has[ScriptFlags::kNoCluster] && call.keyspace().has_slots()) return kNoCluster;
  const bool read_only_command = (call.command().flags & kRead) != 0;
  if (read_only_command && flags.declared && !flags.has[ScriptFlags::kNoWrites]) return kMayWrite;

  Execution run{.call = call,
                .sandbox = sandbox,
                .program = program,
                .stopwatch = Stopwatch(engine_),
                .started_ns = engine_.clock.coarse_tick(),
                .used_bytes_at_start = memory::data_bytes(),
                .read_only = read_only_command || flags.has[ScriptFlags::kNoWrites],
                .out_of_memory = !flags.declared && engine_.upkeep().memory_limit().is_full()};
  reply_.speak_resp(2);
  reply_.limit_to(sandbox.limit_bytes());
  Status status = kOk;
  {
    execution_ = &run;
    const ScopeExit executed([this] {
      execution_ = nullptr;
      on_admit_.stop();
    });
    status = execute(call, key_count);
  }

  call.session().db = call.db();
  count_error({});
  memory::reset_scratch(uncounted_error_);
  reply_.clear();
  sandbox.tidy();
  return status;
}

Status Runner::execute(Call& call, size_t key_count) {
  Sandbox& sandbox = execution_->sandbox;
  lua_State* lua = sandbox.state();
  const Argv keys = call.args_from(3).first(key_count);
  const Argv arguments = call.args_from(3 + key_count);
  const bool is_function = execution_->program.kind == ProgramKind::kFunction;
  lua_rawgeti(lua, LUA_REGISTRYINDEX, execution_->program.reference);
  if (is_function) {
    push_words(lua, keys);
    push_words(lua, arguments);
  } else {
    set_global_words(lua, Sandbox::kKeysName, keys);
    set_global_words(lua, Sandbox::kArgvName, arguments);
  }

  if (const auto failure = sandbox.call(is_function ? 2 : 0, watch_)) {
    if (failure->from_command) uncounted_error_.clear();
    if (failure->place.empty()) return fail("{} script: {}", failure->text, execution_->program.name);
    return fail("{} script: {}, on {}.", failure->text, execution_->program.name, failure->place);
  }
  if (const auto text = error_text_at(lua, lua_gettop(lua))) {
    if (sandbox.is_from_command(lua_gettop(lua))) uncounted_error_.clear();
    return fail("{}", *text);
  }
  return reply_with_result(call, sandbox, reply_.speaks_resp3());
}

void Runner::count_error(std::string_view text) {
  if (uncounted_error_.empty() && text.empty()) return;
  if (!uncounted_error_.empty()) engine_.stats.count_error({uncounted_error_});
  uncounted_error_ = text;
}

Status Runner::run_command(Argv argv) {
  RK_CHECK(execution_ != nullptr && !argv.empty());
  static constexpr Error kUnknown{"ERR Unknown Redis command called from script"};
  static constexpr Error kWrongArity{"ERR Wrong number of args calling Redis command from script"};
  static constexpr Error kTooLarge{"ERR The command's reply is larger than lua-memory-limit allows"};
  CommandEntry* command = engine_.commands.resolve(argv);
  if (command == nullptr) return kUnknown;
  const auto reject = [command](Status why) {
    ++command->stats.rejected;
    return why;
  };
  if (command->run == nullptr || !command->accepts(argv.size())) return reject(kWrongArity);

  reply_.clear();
  Call call(engine_, execution_->call.session(), *command, argv, reply_, Origin::kScript);
  if (const Status checked = check(call); !checked.ok()) return reject(checked);
  if (!execution_->replicates) call.keep_out_of_journal();
  const Status status = engine_.dispatcher.run_nested(call, execution_->stopwatch);
  execution_->has_written |= (command->flags & kWrite) != 0;
  return reply_.overflowed() ? kTooLarge : status;
}

// In the order in which Redis checks a script's commands, which is not that for a client's.
Status Runner::check(Call& call) {
  static constexpr Error kForbidden{"ERR This Redis command is not allowed from script"};
  static constexpr Error kReadOnly{"ERR Write commands are not allowed from read-only scripts."};
  static constexpr Error kStale{"ERR Can not execute the command on a stale replica"};
  const Guards& guards = engine_.guards;
  const uint32_t flags = call.command().flags;
  const bool replays = call.session().replays;
  if ((flags & kNoScript) != 0) return kForbidden;
  // A script can catch its end in a coroutine and go on for a moment.
  if (execution_->killed) return kKilled;
  if (!replays && !execution_->has_written && !guards.stale(call).ok()) return kStale;
  RK_TRY(engine_.dispatcher.authorize(call));
  if (execution_->read_only && (flags & (kWrite | kMayReplicate)) != 0) return kReadOnly;
  if (replays) return kOk;
  // A script that has begun to write should be able to finish, unless it would take the server down.
  if (!execution_->has_written) RK_TRY(guards.check_write(call));
  if ((flags & kGrows) != 0 &&
      (execution_->has_written ? has_grown_without_end() : execution_->out_of_memory))
    return err::kOutOfMemory;
  RK_TRY(guards.redirect(call));
  return call.keyspace().has_slots() ? keep_to_one_slot(call) : kOk;
}

// Other slots may be on this node only by chance. A script without a shebang is older than this rule.
Status Runner::keep_to_one_slot(const Call& call) {
  static constexpr Error kOtherSlot{"ERR Script attempted to access keys that do not hash to the same slot"};
  const ScriptFlags& flags = execution_->program.flags;
  if (!flags.declared || flags.has[ScriptFlags::kAllowCrossSlotKeys]) return kOk;
  std::optional<HashSlot>& slot = execution_->slot;
  if (!slot) slot = first_slot_of(execution_->call);
  const std::optional<HashSlot> wanted = first_slot_of(call);
  if (!slot) slot = wanted;
  return wanted && wanted != slot ? Status(kOtherSlot) : kOk;
}

bool Runner::has_grown_without_end() const {
  return engine_.upkeep().memory_limit().may_be_exceeded() &&
         memory::data_bytes() > execution_->used_bytes_at_start + execution_->sandbox.limit_bytes();
}

Result<bool> Runner::is_allowed(Argv argv) {
  RK_CHECK(execution_ != nullptr && !argv.empty());
  CommandEntry* command = engine_.commands.resolve(argv);
  if (command == nullptr) return fail("ERR Invalid command passed to redis.acl_check_cmd()");
  if (!command->accepts(argv.size())) return fail("ERR Wrong number of args for redis.acl_check_cmd()");
  return user_may_run(engine_, execution_->call.session(), *command, argv);
}

int64_t Runner::elapsed_ms() const {
  return (engine_.clock.coarse_tick() - execution_->started_ns) / 1'000'000;
}

void Runner::watch(lua_State* lua) {
  Execution& run = *execution_;
  const int64_t threshold_ms = *engine_.config.busy_reply_threshold;
  if (!run.busy && threshold_ms > 0 && elapsed_ms() >= threshold_ms && !run.call.session().replays) {
    log::warning("Script {} is still running after {} ms. Other clients get BUSY", run.program.name,
                 elapsed_ms());
    run.busy = true;
    on_admit_.start();
  }
  if (run.busy && !run.killed) {
    const int64_t now_ns = engine_.clock.coarse_tick();
    if (run.served_others_ns == now_ns) return;
    run.served_others_ns = now_ns;
    run.stopwatch.pause();
    engine_.hooks.serve_meanwhile();
  }
  if (run.killed) run.sandbox.abort_call(lua, kKilled.text);
}

Status Runner::busy_error() const {
  return fail("BUSY Redis is busy running a script. You can only call {} KILL or SHUTDOWN NOSAVE.",
              execution_->program.kind == ProgramKind::kScript ? "SCRIPT" : "FUNCTION");
}

Status Runner::admit_while_busy(const Call& call) const {
  const bool is_allowed = (call.command().flags & kWhileBusy) != 0 && (call.flags() & kWhileBusy) != 0;
  return is_allowed ? kOk : busy_error();
}

Status Runner::kill(ProgramKind kind) {
  static constexpr Error kNotBusy{"NOTBUSY No scripts in execution right now."};
  static constexpr Error kUnkillable{
      "UNKILLABLE Sorry the script already executed write commands against the dataset. You can either wait "
      "the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command."};
  if (execution_ == nullptr) return kNotBusy;
  if (execution_->has_written) return kUnkillable;
  if (execution_->program.kind != kind) return busy_error();
  execution_->killed = true;
  return kOk;
}

// The server is stopping. A unit that never ends keeps half a script's writes out of the AOF and replicas.
void Runner::abandon() {
  if (execution_ == nullptr) return;
  execution_->killed = true;
  engine_.journal.begin_unit();
}

}  // namespace rk::lua
