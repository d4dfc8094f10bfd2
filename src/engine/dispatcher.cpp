#include "redkite/engine/dispatcher.hpp"

#include <algorithm>
#include <exception>
#include <optional>

#include "engine/batch.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/scope_exit.hpp"
#include "redkite/config/access.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/renaming.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/stopwatch.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

// An entry keeps its value's size in 32 bits.
constexpr int64_t kLongestWord = INT32_MAX;
// A smaller write is let in whenever the data is within `maxmemory`, though it may then pass that.
constexpr size_t kLargeRequestBytes = size_t{1} << 20;

constexpr Error kNotAuthenticated{"NOAUTH Authentication required."};
constexpr Error kNotInMulti{"ERR Command not allowed inside a transaction"};
constexpr Error kDebugClosed{
    "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", you can run it "
    "from a local connection, otherwise you need to set this option in the configuration file, and then "
    "restart the server."};

// A web page can make a browser post to a port on localhost, and the lines of its body would run as commands.
bool is_http(std::string_view name) {
  return equals_ignoring_case(name, "post") || equals_ignoring_case(name, "host:");
}

// What Guards::redirect answers. Clients act on these codes, so even EXEC must not wrap them in another.
bool is_redirect(const Error& error) {
  constexpr std::string_view kCodes[] = {"MOVED", "ASK", "TRYAGAIN", "CROSSSLOT", "CLUSTERDOWN"};
  return std::ranges::count(kCodes, error.code()) > 0;
}

// Overrules the way in which keys expire, if given a mode, until the end of a scope.
class ExpiryScope {
 public:
  ExpiryScope(Upkeep& upkeep, std::optional<ExpiryMode> mode) : upkeep_(mode ? &upkeep : nullptr) {
    if (upkeep_ != nullptr) outer_mode_ = upkeep_->impose(mode);
  }
  ExpiryScope(const ExpiryScope&) = delete;
  ~ExpiryScope() {
    if (upkeep_ != nullptr) upkeep_->impose(outer_mode_);
  }

 private:
  Upkeep* upkeep_;
  std::optional<ExpiryMode> outer_mode_;
};

// A session's command is on the stack, and its effects form one unit in the journal.
class RunningScope {
 public:
  RunningScope(Engine& engine, Session& session)
      : journal_(engine.journal),
        session_(session),
        expiry_(engine.upkeep(), session.replays ? std::optional(ExpiryMode::kIgnore) : std::nullopt) {
    RK_DCHECK(!session.running);
    session_.running = true;
    journal_.begin_unit();
  }
  RunningScope(const RunningScope&) = delete;
  ~RunningScope() {
    journal_.end_unit();
    session_.running = false;
  }

 private:
  Journal& journal_;
  Session& session_;
  ExpiryScope expiry_;
};

// Counts bytes of a buffer as the data that they are about to become, until the end of a scope.
class CountedAsData {
 public:
  explicit CountedAsData(size_t bytes) : bytes_(bytes) {
    memory::transient_bytes(memory::Transient::kBuffers) -= bytes_;
  }
  CountedAsData(const CountedAsData&) = delete;
  ~CountedAsData() { memory::transient_bytes(memory::Transient::kBuffers) += bytes_; }

 private:
  size_t bytes_;
};

}  // namespace

// One call of run_requests. Calls nest when a long command serves other clients meanwhile. Time then has to
// stand still for that command, and its keys have to stay.
class Dispatcher::Level {
 public:
  explicit Level(Dispatcher& dispatcher)
      : dispatcher_(dispatcher),
        outer_now_(dispatcher.engine_.now()),
        expiry_(dispatcher.engine_.upkeep(),
                dispatcher.depth_ > 0 ? std::optional(ExpiryMode::kHide) : std::nullopt) {
    if (dispatcher.depth_ == dispatcher.batches_.size())
      dispatcher.batches_.push_back(std::make_unique<Batch>());
    ++dispatcher.depth_;
  }
  Level(const Level&) = delete;
  ~Level() {
    Keyspace& keyspace = dispatcher_.engine_.keyspace;
    keyspace.expect({});
    batch().clear();
    --dispatcher_.depth_;
    if (dispatcher_.depth_ > 0) keyspace.set_now(outer_now_);
  }

  Batch& batch() const { return *dispatcher_.batches_[dispatcher_.depth_ - 1]; }

 private:
  Dispatcher& dispatcher_;
  UnixMs outer_now_;
  ExpiryScope expiry_;
};

Dispatcher::Dispatcher(Engine& engine) : engine_(engine) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::receive(Session& session, std::string_view bytes) {
  Buffer& input = session.input;
  if (input.empty()) {
    input.append(bytes.substr(run_requests(session, bytes)));
  } else {
    input.append(bytes);
    input.consume(run_requests(session, input.view()));
  }
  if (input.empty()) input.release();

  constexpr size_t kMostInputBeforeAuth = size_t{1} << 20;
  const size_t limit =
      session.authenticated ? *engine_.config.client_query_buffer_limit : kMostInputBeforeAuth;
  if (input.size() + session.transaction.queued_bytes() > limit && !session.replays) {
    log::warning("Closing client {} at {}: its input is over client-query-buffer-limit", session.id,
                 session.peer.address);
    ++engine_.stats.input_limit_disconnections;
    session.close();
  }
}

size_t Dispatcher::run_requests(Session& session, std::string_view bytes) {
  const Level level(*this);
  Batch& batch = level.batch();
  engine_.read_clock();
  session.last_active_at = engine_.now();
  Stopwatch stopwatch(engine_);

  size_t done = 0;
  while (done < bytes.size() && session.can_run()) {
    const RequestLimits limits{
        session.replays ? kLongestWord : std::min(*engine_.config.proto_max_bulk_len, kLongestWord),
        session.authenticated};
    if (const Status parsed = batch.parse(bytes.substr(done), limits, session.progress, engine_.commands);
        !parsed.ok()) {
      session.reply().error(parsed.error());
      session.close(Session::Closing::kAfterOutput);
    }
    if (batch.requests().empty()) break;
    if (session.replays && (!engine_.config.renamed_commands.empty() || batch.has_unknown_command()))
      batch.resolve_as_replay(engine_.commands);
    for (const Request& request : batch.requests()) {
      if (!request.argv.empty()) {
        batch.prefetch_ahead_of(request, engine_.keyspace, session.db);
        const bool ran = run_request(session, request, stopwatch);
        engine_.keyspace.expect({});
        if (!ran) break;
      }
      done += request.encoded.size();
      if (!session.can_run() || session.authenticated != limits.authenticated) break;
    }
  }
  return done;
}

inline bool Dispatcher::run_request(Session& session, const Request& request, Stopwatch& stopwatch) {
  size_t output_before = session.output.size();
  CommandEntry* command = request.command;
  session.last_command = command;
  if (command == nullptr || command->run == nullptr || !command->accepts(request.argv.size())) [[unlikely]] {
    refuse(session, request, engine_.commands.explain_refusal(command, request.argv).error());
  } else {
    Call call(engine_, session, *command, request.argv, session.reply(), Origin::kClient);
    if (request.encoded.front() == '*') call.encoded_ = request.encoded;
    const Status checked = session.replays ? kOk : check(call, request, stopwatch);
    output_before = session.output.size();  // What eviction has just told this client is not a reply.
    if (!checked.ok()) [[unlikely]] {
      refuse(session, request, checked.error());
    } else if (!session.replays && engine_.guards.postpones(call)) [[unlikely]] {
      postpone(session);
      return false;
    } else if (session.transaction.open && (command->flags & kRunsInMulti) == 0) {
      session.transaction.add(*command, request.argv, call.flags());
      session.reply().simple("QUEUED");
    } else {
      run_outermost(call, stopwatch);
    }
  }
  finish_reply(session, output_before);
  if (depth_ > 1) return true;
  if (engine_.waiters().has_ready()) {
    stopwatch.pause();
    engine_.waiters().serve_ready();
  }
  if (clock_moved_) engine_.read_clock();
  clock_moved_ = false;
  return true;
}

// In Redis's order, since clients see which error comes first.
inline Status Dispatcher::check(Call& call, const Request& request, Stopwatch& stopwatch) {
  const Session& session = call.session();
  const uint32_t flags = call.command().flags;
  if ((flags & kProtectedCommand) != 0 &&
      !admits(*engine_.config.enable_debug_command, session.peer.is_local)) {
    return kDebugClosed;
  }
  if (!session.authenticated && (flags & kNoAuth) == 0) return kNotAuthenticated;
  if (session.transaction.open && (flags & kNoMulti) != 0) return kNotInMulti;
  RK_TRY(engine_.hooks.authorize(call));
  const Guards& guards = engine_.guards;
  const bool is_guarded = guards.refuser_count != 0;
  if (is_guarded) RK_TRY(guards.redirect(call));
  // Inside another session's command, nothing may be evicted.
  if (*engine_.config.maxmemory != 0 && depth_ == 1) RK_TRY(check_memory(call, request, stopwatch));
  if (is_guarded) RK_TRY(guards.check_write(call));
  if (session.kind == ClientClass::kPubsub && !call.reply().speaks_resp3() &&
      (flags & kWhileSubscribed) == 0) {
    return fail(
        "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in "
        "this context",
        call.command().name);
  }
  return is_guarded ? guards.check_available(call) : kOk;
}

// A request is transient memory, so it causes no eviction while it waits. But it must not be a way to bring
// in far more data than `maxmemory` allows.
inline Status Dispatcher::check_memory(Call& call, const Request& request, Stopwatch& stopwatch) {
  const Transaction& transaction = call.session().transaction;
  Upkeep& upkeep = engine_.upkeep();
  const uint32_t flags = call.command().flags;
  const bool queues = transaction.open && (flags & kRunsInMulti) == 0;
  if (queues || request.encoded.size() >= kLargeRequestBytes) [[unlikely]] {
    const size_t growth = transaction.growth_bytes + request.encoded.size();
    if ((call.flags() & kGrows) != 0 && !upkeep.memory_limit().could_hold(growth)) return err::kOutOfMemory;
  }
  // Nothing is evicted between a transaction's commands, so the room for all of them is made now.
  const CountedAsData queued((flags & kRunsQueue) != 0 && !transaction.refused ? transaction.growth_bytes
                                                                               : 0);
  if (!upkeep.memory_limit().may_be_exceeded()) return kOk;
  if ((flags & (kFast | kQuick)) == 0) stopwatch.pause();
  return upkeep.memory_limit().admit(call);
}

void Dispatcher::postpone(Session& session) {
  RK_CHECK(!session.postponed);
  session.postponed = true;
  postponed_.push_back(&session);
}

void Dispatcher::refuse(Session& session, const Request& request, const Error& error) {
  if (request.command == nullptr && is_http(request.argv[0])) {
    log::verbose("Closing client {} at {}: it sent an HTTP request", session.id, session.peer.address);
    return session.close();
  }
  if (request.command != nullptr) ++request.command->stats.rejected;
  if (request.command != nullptr && (request.command->flags & kRunsQueue) != 0) {
    const std::string_view reason = error.code() == "ERR" ? error.text.substr(4) : error.text;
    session.reply().error(
        is_redirect(error) ? error : fail("EXECABORT Transaction discarded because of: {}", reason).error());
    session.transaction.clear();
    engine_.hooks.transaction_discarded(session);
  } else {
    session.transaction.refused = session.transaction.open;
    session.reply().error(error);
  }
  engine_.hooks.refused(session);
}

inline void Dispatcher::run_outermost(Call& call, Stopwatch& stopwatch) {
  Session& session = call.session();
  Journal& journal = engine_.journal;
  const int64_t offset_before = journal.offset();
  {
    const RunningScope running(engine_, session);
    if (const Status status = invoke(call, stopwatch); !status.ok()) call.reply().error(status.error());
  }
  // A read that merely expired a key has nothing of its own to wait for.
  if (journal.offset() != offset_before && (call.command().flags & kRead) == 0)
    session.last_write_offset = journal.offset();
}

// A handler reports failure by its Status, so an exception is a fault of ours or a library's. It costs the
// client its connection, since half a reply may have been written. Others, and the data, are served on.
inline Status Dispatcher::run_handler(Call& call) {
  static constexpr Error kInternal{"ERR internal error"};
  try {
    const ReadScope scope(engine_.keyspace);
    const ScopeExit restore([this, outer = std::exchange(running_call_, &call)] { running_call_ = outer; });
    return call.command().run(call);
  } catch (const std::exception& error) {
    Session& session = call.session();
    log::warning("Closing client {} at {}: {} has failed: {}", session.id, session.peer.address,
                 call.command().name, error.what());
    session.close();
    return kInternal;
  }
}

inline void Dispatcher::record_as_typed(Call& call) {
  if (!engine_.journal.active() || call.session().replays) return;
  const bool renamed = !engine_.config.renamed_commands.empty() && is_renamed(call.command());
  if (call.encoded_.empty() || renamed || !has_line_ends(call.encoded_, call.argv()))
    return call.replay_as_typed();
  engine_.journal.record_encoded(call.db(), call.encoded_);
}

inline Status Dispatcher::invoke(Call& call, Stopwatch& stopwatch) {
  CommandEntry& command = call.command();
  engine_.hooks.before_run(call);
  const uint64_t changes_before = engine_.keyspace.change_count();
  stopwatch.before(call);
  Status status = run_handler(call);
  if ((command.flags & kWrite) != 0 && !call.rewritten_ &&
      engine_.keyspace.change_count() != changes_before) {
    RK_DCHECK((command.flags & kRewritten) == 0);
    record_as_typed(call);
  }
  if ((command.flags & kGrows) != 0) garbage::keep_pace();
  if (call.is_waiting()) {
    stopwatch.pause();
  } else {
    ++command.stats.calls;
    ++engine_.stats.commands;
    ++call.session().command_count;
    if (!status.ok()) ++command.stats.failed;
    clock_moved_ |= stopwatch.after(call);
  }
  engine_.hooks.after_run(call, status);
  return status;
}

inline void Dispatcher::finish_reply(Session& session, size_t output_before) {
  using Replies = Session::Replies;
  if (session.replies != Replies::kOn || session.replays) [[unlikely]] {
    session.output.truncate(std::min(output_before, session.output.size()));
    if (session.replies == Replies::kSkipThis && !session.blocked) session.replies = Replies::kOn;
    if (session.replies == Replies::kSkipNext) session.replies = Replies::kSkipThis;
  }
  if (!session.held_messages_.empty()) [[unlikely]] {
    session.output.append(session.held_messages_.view());
    session.held_messages_.release();
  }
  engine_.hooks.after_command();
}

Status Dispatcher::authorize(Call& call) {
  return call.session().replays ? kOk : engine_.hooks.authorize(call);
}

Status Dispatcher::run_nested(Call& call, Stopwatch& stopwatch) {
  RK_DCHECK(call.session().running);
  return invoke(call, stopwatch);
}

void Dispatcher::run_woken(Call& call) {
  const size_t output_before = call.session().output.size();
  Status allowed = engine_.hooks.authorize(call);
  if (allowed.ok()) allowed = engine_.guards.redirect(call);
  if (allowed.ok()) {
    Stopwatch stopwatch(engine_);
    run_outermost(call, stopwatch);
  } else {
    ++call.command().stats.rejected;
    call.reply().error(allowed.error());
  }
  finish_reply(call.session(), output_before);
}

void Dispatcher::resume_postponed() {
  for (Session* session : std::exchange(postponed_, {})) {
    session->postponed = false;
    session->wake();
  }
}

void Dispatcher::forget(Session& session) {
  if (session.postponed) std::erase(postponed_, &session);
  session.postponed = false;
}

}  // namespace rk
