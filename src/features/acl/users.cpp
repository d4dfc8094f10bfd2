#include "features/acl/users.hpp"

#include <algorithm>

#include "features/pubsub/broker.hpp"
#include "redkite/base/address.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

bool is_trusted(const Peer& peer, const Networks& networks) {
  if (peer.is_unix || peer.address.empty()) return peer.is_local;
  return networks.contains(host_of(peer.address));
}

}  // namespace

Users::Users(Engine& engine)
    : engine_(engine),
      on_open_(engine.hooks.session_opened, std::bind_front(&Users::admit, this)),
      on_reset_(engine.hooks.session_reset, std::bind_front(&Users::start_as_default, this)),
      on_describe_(engine.hooks.describe_session,
                   [this](const Session& session, SessionFacts& facts) { facts.user = of(session).name(); }),
      on_list_(engine.hooks.list_users, std::bind_front(&Users::add_conf_lines, this)),
      on_check_(engine.hooks.check_user, [this](std::string_view name) {
        return find(name) != nullptr ? kOk : fail("ERR No such user '{}'", name);
      }) {
  for (auto& [name, user] : read_declared_users(engine)) store(std::move(user));
  default_ = by_name_.find(kDefaultUser)->second;
  engine.config.requirepass.on_change([this] {
    apply_requirepass(*default_, engine_);
    review_sessions();
  });
}

const User* Users::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second.get();
}

const User& Users::of(const Session& session) const {
  const auto* login = session.state.find<Login>();
  return login == nullptr ? *default_ : *login->user;
}

std::vector<std::string> Users::descriptions() const {
  std::vector<std::string> lines;
  lines.reserve(by_name_.size());
  for (const auto& [name, user] : by_name_) lines.push_back(user->describe());
  return lines;
}

void Users::add_conf_lines(std::vector<std::string>& lines) const {
  // A needless line for the default user would silently override any later edit of `requirepass`.
  const auto declares_default = [](const ConfLine& line) { return line.words.front() == kDefaultUser; };
  const bool default_is_implied = std::ranges::none_of(engine_.config.users, declares_default) &&
                                  default_->describe() == built_in_default_user(engine_).describe();
  for (const auto& [name, user] : by_name_) {
    if (user != default_ || !default_is_implied) lines.push_back(conf_line_of(*user));
  }
}

void Users::put(User user) {
  store(std::move(user));
  review_sessions();
}

bool Users::remove(std::string_view name) {
  if (by_name_.erase(std::string(name)) == 0) return false;
  review_sessions();
  return true;
}

void Users::replace_all(DeclaredUsers users) {
  std::erase_if(by_name_, [&users](const auto& named) { return !users.contains(named.first); });
  for (auto& [name, user] : users) store(std::move(user));
  review_sessions();
}

// A user that exists is changed in place, so that its sessions stay with it.
void Users::store(User user) {
  std::shared_ptr<User>& place = by_name_[user.name()];
  if (place) {
    *place = std::move(user);
  } else {
    place = std::make_shared<User>(std::move(user));
  }
}

void Users::log_in(Session& session, std::string_view name) {
  session.state.get<Login>() = {by_name_.find(name)->second, true};
  session.authenticated = true;
}

Status Users::admit(Session& session) {
  static constexpr Error kProtectedMode{
      "DENIED Redis is running in protected mode because protected mode is enabled and no password is set "
      "for the default user. Only clients in 'trusted-networks' may connect, which by default means the "
      "server's own machine. To let others in, set a password with 'requirepass' or, if nobody that you "
      "distrust is on their network, add it to 'trusted-networks'. Both work in the configuration file, on "
      "the command line and with CONFIG SET."};
  start_as_default(session);
  return shuts_out(session.peer) ? Status(kProtectedMode) : kOk;
}

bool Users::shuts_out(const Peer& peer) const {
  const Config& config = engine_.config;
  return *config.protected_mode && !default_->needs_password() && !is_trusted(peer, *config.trusted_networks);
}

void Users::start_as_default(Session& session) {
  session.authenticated = default_is_open();
  if (session.authenticated && session.state.find<Login>() == nullptr) return;
  session.state.get<Login>() = {default_, session.authenticated};
}

bool Users::may_stay(const Session& session) const {
  const User& user = of(session);
  if (find(user.name()) != &user) return false;
  if (!user.is_restricted()) return true;
  for (const Topic topic : kEveryTopic) {
    for (const std::string& name : Broker::names_of(session, topic)) {
      if (!user.allows_channel(name, topic == Topic::kPattern)) return false;
    }
  }
  return true;
}

void Users::review_sessions() {
  std::vector<Session*> leaving;
  for (const auto& [id, session] : engine_.sessions()) {
    // One that has shown no password gets by for as long as none is needed.
    const auto* login = session->state.find<Login>();
    if (login != nullptr && !session->replays) session->authenticated = login->proven || default_is_open();
    if (!may_stay(*session)) leaving.push_back(session);
  }
  for (Session* session : leaving) {
    session->close(session->running ? Session::Closing::kAfterOutput : Session::Closing::kNow);
  }
  changed();
}

}  // namespace rk
