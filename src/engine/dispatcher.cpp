#include "redkite/engine/dispatcher.hpp"

#include "engine/batch.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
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

}  // namespace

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
  if (input.size() + session.transaction.bytes.size() > limit && !session.replays) {
    log::warning("Closing client {} at {}: its input is over client-query-buffer-limit", session.id,
                 session.peer.address);
    ++engine_.stats.input_limit_disconnections;
    session.close();
  }
}

size_t Dispatcher::run_requests(Session& session, std::string_view bytes) {
  if (depth_ == batches_.size()) batches_.push_back(std::make_unique<Batch>());
  Batch& batch = *batches_[depth_++];
  // Inside another session's command, time has to stand still for that one, and its keys have to stay.
  const bool nested = depth_ > 1;
  const UnixMs outer_now = engine_.now();
  const auto outer_mode = nested ? engine_.upkeep().impose(ExpiryMode::kHide) : std::nullopt;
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
    if (session.replays && !engine_.config.renamed_commands.empty()) batch.prefer_own_names(engine_.commands);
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
  --depth_;
  if (nested) {
    engine_.keyspace.set_now(outer_now);
    engine_.upkeep().impose(outer_mode);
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
    const Status checked = session.replays ? kOk : check(call, stopwatch);
    output_before = session.output.size();  // What eviction has just told this client is not a reply.
    if (checked.is(kPostpone)) [[unlikely]] {
      session.postponed = true;
      postponed_.push_back(&session);
      return false;
    }
    if (!checked.ok()) [[unlikely]] {
      refuse(session, request, checked.error());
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
  if (std::exchange(clock_moved_, false)) engine_.read_clock();
  return true;
}

// In Redis's order, since clients see which error comes first.
inline Status Dispatcher::check(Call& call, Stopwatch& stopwatch) {
  const Session& session = call.session();
  const uint32_t flags = call.command().flags;
  if ((flags & kProtectedCommand) != 0 &&
      !admits(*engine_.config.enable_debug_command, session.peer.is_local)) {
    return kDebugClosed;
  }
  if (!session.authenticated && (flags & kNoAuth) == 0) return kNotAuthenticated;
  if (session.transaction.open && (flags & kNoMulti) != 0) return kNotInMulti;
  RK_TRY(engine_.hooks.authorize(call));
  if (depth_ == 1 && engine_.upkeep().memory_limit().may_be_exceeded()) {
    if ((flags & (kFast | kQuick)) == 0) stopwatch.pause();
    RK_TRY(engine_.upkeep().memory_limit().admit(call));
  }
  if (session.kind == ClientClass::kPubsub && !call.reply().speaks_resp3() &&
      (flags & kWhileSubscribed) == 0) {
    return fail(
        "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in "
        "this context",
        call.command().name);
  }
  return engine_.hooks.admit(call);
}

void Dispatcher::refuse(Session& session, const Request& request, const Error& error) {
  if (request.command == nullptr && is_http(request.argv[0])) {
    log::verbose("Closing client {} at {}: it sent an HTTP request", session.id, session.peer.address);
    return session.close();
  }
  if (request.command != nullptr) ++request.command->stats.rejected;
  if (request.command != nullptr && request.command->name == "exec") {
    const std::string_view reason = error.code() == "ERR" ? error.text.substr(4) : error.text;
    session.reply().error(fail("EXECABORT Transaction discarded because of: {}", reason).error());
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
  const bool replays = session.replays;
  const auto outer_mode = replays ? engine_.upkeep().impose(ExpiryMode::kIgnore) : std::nullopt;
  session.running = true;
  journal.begin_unit();
  const Status status = invoke(call, stopwatch);
  journal.end_unit();
  if (!status.ok()) call.reply().error(status.error());
  session.running = false;
  if (replays) engine_.upkeep().impose(outer_mode);
  // A read that merely expired a key has nothing of its own to wait for.
  if (journal.offset() != offset_before && (call.command().flags & kRead) == 0)
    session.last_write_offset = journal.offset();
}

inline Status Dispatcher::invoke(Call& call, Stopwatch& stopwatch) {
  CommandEntry& command = call.command();
  const uint64_t changes_before = engine_.keyspace.change_count();
  engine_.hooks.before_run(call);
  stopwatch.before(call);
  const Status status = command.run(call);
  if ((command.flags & kWrite) != 0 && !call.rewritten_ &&
      engine_.keyspace.change_count() != changes_before) {
    RK_DCHECK((command.flags & kRewritten) == 0);
    if (engine_.journal.active() && !call.session().replays) {
      const bool renamed = !engine_.config.renamed_commands.empty() && is_renamed(command);
      const bool copies = !call.encoded_.empty() && !renamed && has_line_ends(call.encoded_, call.argv());
      copies ? engine_.journal.record_encoded(call.db(), call.encoded_) : call.replay_as_typed();
    }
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

Status Dispatcher::run_nested(Call& call, Stopwatch& stopwatch) {
  if (const Status allowed = call.session().replays ? kOk : engine_.hooks.authorize(call); !allowed.ok()) {
    ++call.command().stats.rejected;
    return allowed;
  }
  return invoke(call, stopwatch);
}

void Dispatcher::run_woken(Call& call) {
  const size_t output_before = call.session().output.size();
  if (const Status allowed = engine_.hooks.authorize(call); allowed.ok()) {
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
  if (std::exchange(session.postponed, false)) std::erase(postponed_, &session);
}

}  // namespace rk
