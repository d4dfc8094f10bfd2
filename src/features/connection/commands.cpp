// What clients send on connecting and leaving.

#include "features/connection/client_name.hpp"
#include "features/connection/module_list.hpp"
#include "features/keys/database.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

Status ping(Call& call) {
  if (call.arg_count() > 2) return wrong_arity(call.command());
  const bool has_message = call.arg_count() == 2;
  if (call.session().kind == ClientClass::kPubsub && !call.session().reply().speaks_resp3()) {
    return call.reply().array_of("pong", has_message ? call.arg(1) : "");
  }
  return has_message ? call.reply().bulk(call.arg(1)) : call.reply().simple("PONG");
}

Status echo(Call& call) { return call.reply().bulk(call.arg(1)); }

Status select(Call& call) {
  static constexpr Error kOnlyOne{"ERR SELECT is not allowed in cluster mode"};
  if (call.keyspace().has_slots() && RK_TRY(parse_integer(call.arg(1))) != 0) return kOnlyOne;
  call.session().db = RK_TRY(parse_database(call, call.arg(1)));
  return call.reply().ok();
}

struct Greeting {
  std::optional<int64_t> protocol;
  Argv credentials;
  std::optional<std::string_view> name;
};

Result<Greeting> parse_greeting(Args args) {
  static constexpr Error kBadVersion{"ERR Protocol version is not an integer or out of range"};
  static constexpr Error kUnknownVersion{"NOPROTO unsupported protocol version"};
  Greeting greeting;
  if (args.more()) greeting.protocol = RK_TRY(parse_integer(args.next(), kBadVersion));
  if (greeting.protocol && greeting.protocol != 2 && greeting.protocol != 3) return kUnknownVersion;
  while (args.more()) {
    if (args.take("AUTH", 2)) {
      greeting.credentials = args.next(2);
    } else if (args.take("SETNAME", 1)) {
      greeting.name = args.next();
      if (!is_one_printable_word(*greeting.name)) return kBadClientName;
    } else {
      return fail("ERR Syntax error in HELLO option '{}'", args.next());
    }
  }
  return greeting;
}

Status hello(Call& call) {
  static constexpr Error kNotAuthenticated{
      "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH "
      "<user> <pass> option can be used to authenticate the client and select the RESP protocol version at "
      "the same time"};
  const Greeting greeting = RK_TRY(parse_greeting(Args(call.args_from(1))));
  Session& session = call.session();
  if (!greeting.credentials.empty()) {
    RK_TRY(call.engine().hooks.authenticate(session, greeting.credentials[0], greeting.credentials[1]));
  }
  if (!session.authenticated) return kNotAuthenticated;
  if (greeting.name) session.state.get<ClientNames>().name = *greeting.name;
  Reply& reply = call.reply();
  if (greeting.protocol) reply.speak_resp(*greeting.protocol);
  reply.map(7);
  reply.field("server", "redis");
  reply.field("version", kRedisVersion);
  reply.field("proto", reply.speaks_resp3() ? 3 : 2);
  reply.field("id", session.id);
  reply.field("mode", call.config().in_cluster() ? "cluster" : "standalone");
  reply.field("role", call.config().replicaof->has_value() ? "replica" : "master");
  reply.bulk("modules");
  return write_module_list(reply, call.engine().commands);
}

Status reset(Call& call) {
  static constexpr Error kNotNormal{"ERR can only reset normal client connections"};
  Session& session = call.session();
  if (session.kind == ClientClass::kReplica || session.replays) return kNotNormal;
  session.transaction.clear();
  session.db = 0;
  session.state.get<ClientNames>().name.clear();
  session.replies = Session::Replies::kOn;
  session.no_touch = session.no_evict = false;
  session.reply().speak_resp(2);
  call.engine().hooks.session_reset(session);
  return call.reply().simple("RESET");
}

Status quit(Call& call) {
  call.session().close(Session::Closing::kAfterOutput);
  return call.reply().ok();
}

constexpr uint32_t kAlways = kNoScript | kAnyTime | kFast | kNoAuth | kWhileBusy;

bool is_login(const Config& /*config*/, Argv words, size_t index) {
  return follows_keyword(words, index, "AUTH") || follows_keyword(words, index, "AUTH", 2);
}

// clang-format off
constexpr Command kCommands[] = {
    {"ping", ping, min_words(1), kHealthCheck | kFast | kWhileSubscribed, {},
     "[message]", "Checks that the server answers.",
     {.tips = tips::kEveryShard}},
    {"echo", echo, exactly(2), kAnyTime | kFast, {},
     "message", "Sends a message back."},
    {"select", select, exactly(2), kAnyTime | kFast, {},
     "index", "Chooses this connection's database.", {.databases = Databases::kAllArguments}},
    {"hello", hello, min_words(1), kAlways, {},
     "[protover [AUTH username password] [SETNAME name]]", "Chooses the protocol, and describes the server.",
     {.is_secret = is_login}},
    {"reset", reset, exactly(1), kAlways | kRunsInMulti | kWhileSubscribed, {},
     "", "Returns this connection to the state of a new one."},
    {"quit", quit, min_words(1), kAlways | kRunsInMulti | kWhileSubscribed, {},
     "", "Closes this connection."},
};
// clang-format on

}  // namespace

void install_connection_commands(Engine& engine) { engine.commands.add(Group::kConnection, kCommands); }

}  // namespace rk
