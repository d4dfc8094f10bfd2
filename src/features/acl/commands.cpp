// AUTH and the ACL family.

#include <algorithm>
#include <system_error>

#include "features/acl/audiences.hpp"
#include "features/acl/guard.hpp"
#include "features/acl/install.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/random.hpp"
#include "redkite/config/conf_text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"

namespace rk {
namespace {

constexpr Error kNoAclFile{
    "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the "
    "ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file "
    "set) in order to store users in the Redis configuration."};

Users& users_of(Call& call) { return call.engine().feature<Users>(); }

Result<std::optional<std::string_view>> optional_argument(const Call& call) {
  if (call.arg_count() > 3) return too_many_arguments(call);
  return call.arg_count() == 3 ? std::optional(call.arg(2)) : std::nullopt;
}

Status auth(Call& call) {
  static constexpr Error kNoPasswordSet{
      "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
      "configuration is correct?"};
  if (call.arg_count() > 3) return err::kSyntax;
  const bool names_user = call.arg_count() == 3;
  if (!names_user && !users_of(call).default_user().needs_password()) return kNoPasswordSet;
  RK_TRY(call.engine().hooks.authenticate(call.session(), names_user ? call.arg(1) : kDefaultUser,
                                          call.last_arg()));
  return call.reply().ok();
}

Status acl_setuser(Call& call) {
  static constexpr Error kSpaceInName{"ERR Usernames can't contain spaces or null characters"};
  static constexpr Error kEmptyName{"ERR Usernames can't be empty"};
  const std::string_view name = call.arg(2);
  if (name.empty()) return kEmptyName;
  if (!is_one_rule_word(name)) return kSpaceInName;
  const JoinedRules joined = join_selectors(call.args_from(3));
  if (joined.unmatched)
    return fail("ERR Unmatched parenthesis in acl selector starting at '{}'.", *joined.unmatched);

  const User* existing = users_of(call).find(name);
  User user = existing != nullptr ? *existing : User(std::string(name), call.engine());
  for (const std::string& rule : joined.rules) {
    if (const Status applied = user.apply(rule, call.engine()); !applied.ok()) {
      return fail("ERR Error in ACL SETUSER modifier '{}': {}", rule, applied.error().text);
    }
  }
  users_of(call).put(std::move(user));
  return call.reply().ok();
}

// Redis has no field for databases, so it appears only where they are restricted.
size_t permission_count(const Selector& selector) { return selector.databases().allows_all() ? 3 : 4; }

void write_permissions(Reply& reply, const Selector& selector) {
  reply.field("commands", selector.describe_commands());
  reply.field("keys", selector.describe_keys());
  reply.field("channels", selector.describe_channels());
  if (!selector.databases().allows_all()) reply.field("databases", selector.databases().describe());
}

Status acl_getuser(Call& call) {
  Reply& reply = call.reply();
  const User* user = users_of(call).find(call.arg(2));
  if (user == nullptr) return reply.null();
  reply.map(3 + permission_count(user->selectors().front()));
  reply.bulk("flags");
  reply.values(user->flags(), Reply::Shape::kSet);
  reply.bulk("passwords");
  reply.values(user->password_hashes());
  write_permissions(reply, user->selectors().front());
  reply.bulk("selectors");
  reply.array(user->selectors().size() - 1);
  for (const Selector& selector : user->selectors().subspan(1)) {
    reply.map(permission_count(selector));
    write_permissions(reply, selector);
  }
  return kOk;
}

Status acl_deluser(Call& call) {
  static constexpr Error kIndispensable{"ERR The 'default' user cannot be removed"};
  if (std::ranges::count(call.args_from(2), kDefaultUser) > 0) return kIndispensable;
  int64_t removed = 0;
  for (const std::string_view name : call.args_from(2)) removed += users_of(call).remove(name) ? 1 : 0;
  return call.reply().integer(removed);
}

Status acl_list(Call& call) { return call.reply().values(users_of(call).descriptions()); }

Status acl_users(Call& call) {
  call.reply().array(users_of(call).all().size());
  for (const auto& [name, user] : users_of(call).all()) call.reply().bulk(name);
  return kOk;
}

Status acl_whoami(Call& call) { return call.reply().bulk(users_of(call).of(call.session()).name()); }

// Redis's in its order, then the others by name.
std::vector<std::string_view> categories_in_order(const CommandTable& table) {
  std::vector<std::string_view> names(table.category_names().begin(), table.category_names().end());
  std::sort(names.begin() + category::kNames.size(), names.end());
  return names;
}

Status acl_cat(Call& call) {
  const auto name = RK_TRY(optional_argument(call));
  if (!name) return call.reply().values(categories_in_order(call.engine().commands));
  const Categories category = call.engine().commands.find_category(*name);
  if (category == 0) return fail("ERR Unknown category '{}'", name->substr(0, 128));
  std::vector<std::string_view> members;
  for (const CommandEntry& command : call.engine().commands.all()) {
    if ((command.categories & category) != 0) members.push_back(command.name);
  }
  return call.reply().values(members);
}

std::string denied_action(Denial denial, const CommandEntry& command, Argv argv) {
  if (denial.kind == Denial::Kind::kCommand) return fmt::format("run the '{}' command", command.name);
  if (denial.kind == Denial::Kind::kDatabase)
    return denial.index == 0 ? "access database" : fmt::format("access database {}", argv[denial.index]);
  return fmt::format("access the '{}' {}", argv[denial.index],
                     denial.kind == Denial::Kind::kKey ? "key" : "channel");
}

Status acl_dryrun(Call& call) {
  const User* user = users_of(call).find(call.arg(2));
  if (user == nullptr) return fail("ERR User '{}' not found", call.arg(2));
  const Argv argv = call.args_from(3);
  const CommandEntry* command = call.engine().commands.resolve(argv);
  if (command == nullptr) return fail("ERR Command '{}' not found", argv[0]);
  if (!command->accepts(argv.size())) return wrong_arity(*command);
  const Denial denial = user->check(*command, argv, call.db());
  if (!denial) return call.reply().ok();
  return call.reply().bulk(
      fmt::format("User {} has no permissions to {}", user->name(), denied_action(denial, *command, argv)));
}

Status acl_genpass(Call& call) {
  static constexpr Error kBadSize{
      "ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to "
      "4096"};
  const int64_t bits = RK_TRY(parse_integer(RK_TRY(optional_argument(call)).value_or("256")));
  if (bits <= 0 || bits > 4096) return kBadSize;
  return call.reply().bulk(secure_random_hex((bits + 3) / 4));
}

Status acl_log(Call& call) {
  auto& denials = call.engine().feature<DenialLog>();
  const std::string_view argument = RK_TRY(optional_argument(call)).value_or("10");
  if (equals_ignoring_case(argument, "RESET")) {
    denials.clear();
    return call.reply().ok();
  }
  return denials.write(call.reply(), std::max<int64_t>(RK_TRY(parse_integer(argument)), 0));
}

Status acl_load(Call& call) {
  if (call.config().aclfile->empty()) return kNoAclFile;
  try {
    users_of(call).replace_all(read_declared_users(call.engine()));
  } catch (const UserFileError& error) {
    return fail("ERR {}. The users are as they were.", error.what());
  }
  return call.reply().ok();
}

Status acl_save(Call& call) {
  static constexpr Error kNotSaved{
      "ERR There was an error trying to save the ACLs. Please check the server logs for more information"};
  const std::string& path = *call.config().aclfile;
  if (path.empty()) return kNoAclFile;
  std::string text;
  for (const std::string& line : users_of(call).descriptions()) text += line + '\n';
  try {
    replace_text_file(path, text);
  } catch (const std::system_error& error) {
    log::warning("ACL SAVE could not write {}: {}", path, error.code().message());
    return kNotSaved;
  }
  return call.reply().ok();
}

constexpr uint32_t kForAnyone = kNoScript | kAnyTime;
constexpr uint32_t kForOperators = kForAnyone | kAdmin;

bool is_credential(const Config& /*config*/, Argv /*words*/, size_t index) { return index >= 1; }
// A password typed in the wrong place looks like a user's name.
bool is_user_or_rule(const Config& /*config*/, Argv /*words*/, size_t index) { return index >= 2; }

// clang-format off
constexpr Command kConnectionCommands[] = {
    {"auth", auth, min_words(2), kForAnyone | kFast | kNoAuth | kWhileBusy, {},
     "[username] password", "Logs this connection in.", {.is_secret = is_credential}},
};

constexpr Command kServerCommands[] = {
    {"acl", nullptr, min_words(2), 0, {},
     "", "Manages users and their permissions."},
    {"acl|setuser", acl_setuser, min_words(3), kForOperators, {},
     "username [rule [rule ...]]", "Creates or changes a user. One faulty rule cancels them all.",
     {.tips = tips::kEveryNode, .is_secret = is_user_or_rule}},
    {"acl|getuser", acl_getuser, exactly(3), kForOperators, {},
     "username", "Describes a user.", {.is_secret = is_user_or_rule}},
    {"acl|deluser", acl_deluser, min_words(3), kForOperators, {},
     "username [username ...]", "Deletes users, and closes their connections.",
     {.tips = tips::kEveryNode, .is_secret = is_user_or_rule}},
    {"acl|list", acl_list, exactly(2), kForOperators, {},
     "", "Gives each user's rules, as lines of an ACL file."},
    {"acl|users", acl_users, exactly(2), kForOperators, {},
     "", "Lists the users' names."},
    {"acl|whoami", acl_whoami, exactly(2), kForAnyone, {},
     "", "Gives this connection's user."},
    {"acl|cat", acl_cat, min_words(2), kForAnyone, {},
     "[category]", "Lists the categories, or the commands in one."},
    {"acl|dryrun", acl_dryrun, min_words(4), kForOperators, {},
     "username command [arg [arg ...]]", "Says whether a user may run a command, without running it.",
     {.inner_command = 3}},
    {"acl|genpass", acl_genpass, min_words(2), kForAnyone, {},
     "[bits]", "Makes a random password."},
    {"acl|log", acl_log, min_words(2), kForOperators, {},
     "[count | RESET]", "Gives the latest refusals, or forgets them all."},
    {"acl|load", acl_load, exactly(2), kForOperators, {},
     "", "Replaces the users with those of the ACL file."},
    {"acl|save", acl_save, exactly(2), kForOperators, {},
     "", "Writes the users to the ACL file.", {.tips = tips::kEveryNode}},
    {"acl|help", help, exactly(2), kAnyTime, {},
     "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_acl(Engine& engine) {
  engine.commands.add(Group::kConnection, kConnectionCommands);
  engine.commands.add(Group::kServer, kServerCommands);
  engine.feature<Guard>();
  engine.feature<Audiences>();
}

}  // namespace rk
