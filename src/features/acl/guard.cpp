#include "features/acl/guard.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "features/acl/login.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr Error kSomeKeysOnly{"NOPERM No permissions to access a key"};

struct Wording {
  DenialLog::Reason reason;
  std::string_view subject;
  std::string_view at_exec;
};

Wording wording_of(Denial::Kind kind) {
  using Reason = DenialLog::Reason;
  if (kind == Denial::Kind::kKey) return {Reason::kKey, "a key", "touch the specified keys"};
  if (kind == Denial::Kind::kDatabase) return {Reason::kDatabase, "database", "access the database"};
  if (kind == Denial::Kind::kChannel) {
    return {Reason::kChannel, "a channel", "access one of the channels used as arguments"};
  }
  return {Reason::kCommand, "a command", "execute the command or subcommand"};
}

bool will_be_queued(const Call& call) {
  return call.session().transaction.open && call.origin() == Origin::kClient &&
         (call.command().flags & kRunsInMulti) == 0;
}

// Foresees in which database each command of a transaction will run. EXEC checks the real one again.
class QueuedSelect {
 public:
  // Takes the commands in turn, and gives the database that the client will be in after this one.
  int follow(const Call& call) {
    if (call.session().transaction.commands.empty()) db_.reset();
    const std::optional<int64_t> selected =
        call.command().name == "select" ? to_integer(call.arg(1)) : std::nullopt;
    if (selected && std::in_range<int>(*selected)) db_ = static_cast<int>(*selected);
    return db_.value_or(call.db());
  }

 private:
  std::optional<int> db_;
};

}  // namespace

Guard::Guard(Engine& engine)
    : engine_(engine),
      users_(engine.feature<Users>()),
      log_(engine.feature<DenialLog>()),
      review_(engine.scheduler, [this] { listen_if_needed(); }),
      // It stops listening only between commands: the one that deleted a user may be running as that user.
      on_change_(users_.changed,
                 [this] {
                   on_authorize_.start();
                   review_.start();
                 }),
      on_authenticate_(engine.hooks.authenticate, std::bind_front(&Guard::authenticate, this)),
      on_authorize_(engine.hooks.authorize, [this](Call& call) { return authorize(call); }),
      on_authorize_all_keys_(engine.hooks.authorize_all_keys,
                             std::bind_front(&Guard::authorize_all_keys, this)),
      on_authorize_prefix_(engine.hooks.authorize_prefix, std::bind_front(&Guard::authorize_prefix, this)),
      on_found_key_(engine.feature<FoundKeys>().authorize,
                    std::bind_front(&Guard::authorize_found_key, this)) {
  listen_if_needed();
}

void Guard::listen_if_needed() {
  on_authorize_.listen(
      std::ranges::any_of(users_.all(), [](const auto& named) { return named.second->is_restricted(); }));
}

Status Guard::authenticate(Session& session, std::string_view name, std::string_view password) {
  static constexpr Error kWrongPassword{"WRONGPASS invalid username-password pair or user is disabled."};
  // An unknown name costs as much time as a known one.
  const User nobody("", engine_);
  const User* user = users_.find(name);
  if ((user != nullptr ? *user : nobody).accepts(password)) {
    users_.log_in(session, name);
    return kOk;
  }
  const std::string_view command = session.last_command != nullptr ? session.last_command->name : "auth";
  log_.record(session,
              {.reason = DenialLog::Reason::kAuth, .object = uppercase(command), .user = std::string(name)});
  return kWrongPassword;
}

Status Guard::authorize(Call& call) {
  const User& user = users_.of(call.session());
  if (!user.is_restricted()) return kOk;
  const int db = will_be_queued(call) ? call.session().state.get<QueuedSelect>().follow(call) : call.db();
  const Denial denial = user.check(call.command(), call.argv(), db);
  return denial ? refuse(call, user, denial) : kOk;
}

Status Guard::refuse(Call& call, const User& user, Denial denial) {
  const Wording wording = wording_of(denial.kind);
  const bool by_command = denial.kind == Denial::Kind::kCommand;
  const bool in_script = call.origin() == Origin::kScript;
  const std::string_view object = denial.index == 0 ? call.command().name : call.arg(denial.index);
  log_.record(call.session(), {wording.reason, in_script, std::string(object), user.name()});

  if (call.origin() == Origin::kTransaction) {
    return fail(
        "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. "
        "This command is no longer allowed for the following reason: no permission to {}",
        wording.at_exec);
  }
  const std::string_view lead = in_script ? "ERR ACL failure in script:" : "NOPERM";
  if (by_command)
    return fail("{} User {} has no permissions to run the '{}' command", lead, user.name(), object);
  return fail("{} No permissions to access {}", lead, wording.subject);
}

Status Guard::authorize_all_keys(Call& call) const {
  const Session& session = call.session();
  if (session.replays || users_.of(session).may_read_all_keys_in(call.command(), call.argv(), call.db()))
    return kOk;
  return kSomeKeysOnly;
}

Status Guard::authorize_found_key(Call& call, std::string_view key) const {
  if (call.session().replays || users_.of(call.session()).may_read_key(call.db(), key)) return kOk;
  return kSomeKeysOnly;
}

Status Guard::authorize_prefix(Call& call, std::string_view prefix, uint16_t key_use) const {
  if (call.session().replays) return kOk;
  const User& user = users_.of(call.session());
  const auto allows = [&](const Selector& selector) {
    return selector.databases().allows(0) && selector.allows_prefix(prefix, key_use) &&
           !selector.check(call.command(), call.argv(), call.db());
  };
  if (!user.is_restricted() || std::ranges::any_of(user.selectors(), allows)) return kOk;
  return kSomeKeysOnly;
}

bool log_in_by_certificate(Engine& engine, Session& session, std::string_view user) {
  RK_CHECK(engine.find_session(session.id) == &session || session.closing != Session::Closing::kNo);
  auto& users = engine.feature<Users>();
  if (const User* named = users.find(user); named != nullptr && named->is_on()) {
    users.log_in(session, user);
    return true;
  }
  engine.feature<DenialLog>().record(session,
                                     {.reason = DenialLog::Reason::kCertificate, .user = std::string(user)});
  return false;
}

bool is_shut_out(Engine& engine, const Peer& peer) { return engine.feature<Users>().shuts_out(peer); }

bool user_may_run(Engine& engine, const Session& session, const CommandEntry& command, Argv argv) {
  return session.replays || !engine.feature<Users>().of(session).check(command, argv, session.db);
}

}  // namespace rk
