// CLIENT: naming, listing, steering and closing connections.

#include "features/admin/clients/client_line.hpp"
#include "features/admin/parts.hpp"
#include "features/connection/client_name.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

Status client_id(Call& call) { return call.reply().value(call.session().id); }

Status client_getname(Call& call) {
  const std::string& name = ClientNames::of(call.session()).name;
  return name.empty() ? call.reply().null() : call.reply().bulk(name);
}

Status client_setname(Call& call) {
  if (!is_one_printable_word(call.arg(2))) return kBadClientName;
  call.session().state.get<ClientNames>().name = call.arg(2);
  return call.reply().ok();
}

Status client_setinfo(Call& call) {
  const bool is_name = equals_ignoring_case(call.arg(2), "LIB-NAME");
  if (!is_name && !equals_ignoring_case(call.arg(2), "LIB-VER"))
    return fail("ERR Unrecognized option '{}'", call.arg(2));
  if (!is_one_printable_word(call.arg(3)))
    return fail("ERR {} cannot contain spaces, newlines or special characters.", call.arg(2));
  auto& names = call.session().state.get<ClientNames>();
  (is_name ? names.library_name : names.library_version) = call.arg(3);
  return call.reply().ok();
}

Status client_info(Call& call) { return call.reply().verbatim(client_line(call.engine(), call.session())); }

Result<ClientType> parse_client_type(std::string_view word) {
  const std::string name = lowercase(word);
  if (name == "normal") return ClientType::kNormal;
  if (name == "replica" || name == "slave") return ClientType::kReplica;
  if (name == "pubsub") return ClientType::kPubsub;
  if (name == "master") return ClientType::kPrimary;
  return fail("ERR Unknown client type '{}'", word);
}

Status client_list(Call& call) {
  static constexpr Error kBadId{"ERR Invalid client ID"};
  Engine& engine = call.engine();
  Args args(call.args_from(2));
  Buffer lines;
  if (args.take("ID", 1)) {
    for (const std::string_view word : args.rest()) {
      Session* session = engine.find_session(RK_TRY(parse_integer(word, kBadId)));
      if (session != nullptr) write_client_line(lines, engine, *session);
    }
    return call.reply().verbatim(lines.view());
  }
  std::optional<ClientType> type;
  if (args.remaining() == 2 && args.take("TYPE")) type = RK_TRY(parse_client_type(args.next()));
  if (args.more()) return err::kSyntax;
  for (const auto& [id, session] : engine.sessions()) {
    if (!type || type == type_of(*session)) write_client_line(lines, engine, *session);
  }
  return call.reply().verbatim(lines.view());
}

// Gives whether the word is the first of the two.
Result<bool> parse_either(std::string_view word, std::string_view yes, std::string_view no,
                          const Error& otherwise = err::kSyntax) {
  if (equals_ignoring_case(word, yes)) return true;
  if (equals_ignoring_case(word, no)) return false;
  return otherwise;
}

struct KillFilter {
  bool matches(Call& call, const Session& session) const {
    return (!type || type == type_of(session)) && (!address || address == session.peer.address) &&
           (!local_address || local_address == session.peer.local_address) &&
           (!user || user == facts_of(call.engine(), session).user) &&
           (!min_age_seconds || age_seconds(call.engine(), session) >= min_age_seconds) &&
           !(skips_caller && &session == &call.session());
  }

  std::optional<uint64_t> id;
  std::optional<ClientType> type;
  std::optional<std::string_view> address;
  std::optional<std::string_view> local_address;
  std::optional<std::string_view> user;
  std::optional<int64_t> min_age_seconds;
  bool skips_caller = true;
};

Result<KillFilter> parse_kill_filter(Engine& engine, Args args) {
  static constexpr Error kBadId{"ERR client-id should be greater than 0"};
  static constexpr Error kBadAge{"ERR maxage is not an integer or out of range"};
  static constexpr Error kAgeNotPositive{"ERR maxage should be greater than 0"};
  KillFilter filter;
  while (args.more()) {
    if (args.take("ID", 1)) {
      filter.id = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadId));
    } else if (args.take("TYPE", 1)) {
      filter.type = RK_TRY(parse_client_type(args.next()));
    } else if (args.take("ADDR", 1)) {
      filter.address = args.next();
    } else if (args.take("LADDR", 1)) {
      filter.local_address = args.next();
    } else if (args.take("USER", 1)) {
      RK_TRY(engine.hooks.check_user(filter.user.emplace(args.next())));
    } else if (args.take("MAXAGE", 1)) {
      filter.min_age_seconds = RK_TRY(parse_integer(args.next(), kBadAge));
      if (filter.min_age_seconds <= 0) return kAgeNotPositive;
    } else if (args.take("SKIPME", 1)) {
      filter.skips_caller = RK_TRY(parse_either(args.next(), "YES", "NO"));
    } else {
      return err::kSyntax;
    }
  }
  return filter;
}

size_t kill_matching(Call& call, const KillFilter& filter) {
  std::vector<Session*> victims;
  const auto consider = [&](Session* session) {
    if (session != nullptr && filter.matches(call, *session)) victims.push_back(session);
  };
  if (filter.id) {
    consider(call.engine().find_session(*filter.id));
  } else {
    for (const auto& [id, session] : call.engine().sessions()) consider(session);
  }
  for (Session* victim : victims)
    victim->close(victim == &call.session() ? Session::Closing::kAfterOutput : Session::Closing::kNow);
  return victims.size();
}

Status client_kill(Call& call) {
  static constexpr Error kNoSuchClient{"ERR No such client"};
  if (call.arg_count() == 3) {
    if (kill_matching(call, {.address = call.arg(2), .skips_caller = false}) == 0) return kNoSuchClient;
    return call.reply().ok();
  }
  const KillFilter filter = RK_TRY(parse_kill_filter(call.engine(), Args(call.args_from(2))));
  return call.reply().value(kill_matching(call, filter));
}

Status client_unblock(Call& call) {
  static constexpr Error kBadReason{"ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR"};
  static constexpr Error kUnblocked{"UNBLOCKED client unblocked via CLIENT UNBLOCK"};
  if (call.arg_count() > 4) return too_many_arguments(call);
  const bool with_error =
      call.arg_count() == 4 && RK_TRY(parse_either(call.arg(3), "ERROR", "TIMEOUT", kBadReason));
  Session* session = call.engine().find_session(RK_TRY(parse_integer(call.arg(2))));
  if (session == nullptr || !session->blocked) return call.reply().integer(0);
  Waiters& waiters = call.engine().waiters();
  if (with_error) {
    waiters.interrupt(*session, kUnblocked);
  } else {
    waiters.time_out(*session);
  }
  return call.reply().integer(1);
}

// The dispatcher drops this reply too, unless replies are now on.
Status client_reply(Call& call) {
  using Replies = Session::Replies;
  Replies& replies = call.session().replies;
  if (!equals_ignoring_case(call.arg(2), "SKIP")) {
    replies = RK_TRY(parse_either(call.arg(2), "ON", "OFF")) ? Replies::kOn : Replies::kOff;
  } else if (replies != Replies::kOff) {
    replies = Replies::kSkipNext;
  }
  return call.reply().ok();
}

template <bool Session::*kSwitch>
Status client_switch(Call& call) {
  call.session().*kSwitch = RK_TRY(parse_either(call.arg(2), "ON", "OFF"));
  return call.reply().ok();
}

constexpr uint32_t kOwn = kNoScript | kAnyTime;

// clang-format off
constexpr Command kCommands[] = {
    {"client", nullptr, min_words(2), kKeepsOptIn, {}, "", "Inspects and steers connections."},
    {"client|id", client_id, exactly(2), kOwn, {}, "", "Gives this connection's ID."},
    {"client|getname", client_getname, exactly(2), kOwn, {}, "", "Gives this connection's name."},
    {"client|setname", client_setname, exactly(3), kOwn, {},
     "name", "Names this connection.", {.tips = tips::kEveryNode}},
    {"client|setinfo", client_setinfo, exactly(4), kOwn, {},
     "<LIB-NAME name | LIB-VER version>", "Says which library this client uses.", {.tips = tips::kEveryNode}},
    {"client|info", client_info, exactly(2), kOwn, {}, "", "Describes this connection.", {.tips = tips::kVaries}},
    {"client|list", client_list, min_words(2), kOperatorOnly, {},
     "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB> | ID id [id ...]]", "Describes connections.",
     {.tips = tips::kVaries}},
    {"client|kill", client_kill, min_words(3), kOperatorOnly, {},
     "[ID id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER name] [ADDR ip:port] [LADDR ip:port] "
     "[SKIPME <YES | NO>] [MAXAGE seconds]", "Closes the connections that match all the filters."},
    {"client|unblock", client_unblock, min_words(3), kOperatorOnly, {},
     "id [TIMEOUT | ERROR]", "Ends another client's blocking command."},
    {"client|reply", client_reply, exactly(3), kOwn, {},
     "<ON | OFF | SKIP>", "Turns this connection's replies on or off, or skips the next."},
    {"client|no-evict", client_switch<&Session::no_evict>, exactly(3), kOperatorOnly, {},
     "<ON | OFF>", "Exempts this connection from maxmemory-clients."},
    {"client|no-touch", client_switch<&Session::no_touch>, exactly(3), kOwn, {},
     "<ON | OFF>", "Keeps this connection's commands from counting as uses of keys."},
    {"client|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_client_commands(Engine& engine) { engine.commands.add(Group::kConnection, kCommands); }

}  // namespace rk
