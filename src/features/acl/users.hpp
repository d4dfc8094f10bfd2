// The server's users, and which session is logged in as which. A change to a user holds for its sessions at
// once, and closes those that it leaves without a user or with a subscription that they may not have.
#pragma once

#include <memory>

#include "features/acl/user_files.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

struct Peer;

class Users {
 public:
  using ByName = std::map<std::string, std::shared_ptr<User>, std::less<>>;

  // Reads the configured users, and throws UserFileError.
  explicit Users(Engine& engine);

  const ByName& all() const { return by_name_; }
  const User* find(std::string_view name) const;
  const User& default_user() const { return *default_; }
  const User& of(const Session& session) const;
  std::vector<std::string> descriptions() const;

  void put(User user);
  // Not the default user.
  bool remove(std::string_view name);
  void replace_all(DeclaredUsers users);

  // The user exists.
  void log_in(Session& session, std::string_view name);
  // By protected mode.
  bool shuts_out(const Peer& peer) const;

  Signal<void()> changed;

 private:
  // A session without one is logged in as the default user.
  struct Login {
    // Shared, since a transaction that deletes its own user still runs to its end.
    std::shared_ptr<const User> user;
    bool proven = false;
  };

  void add_conf_lines(std::vector<std::string>& lines) const;
  Status admit(Session& session);
  void start_as_default(Session& session);
  bool default_is_open() const { return default_->is_on() && !default_->needs_password(); }
  bool may_stay(const Session& session) const;
  void store(User user);
  void review_sessions();

  Engine& engine_;
  ByName by_name_;
  std::shared_ptr<User> default_;
  Subscription<&Hooks::session_opened> on_open_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::describe_session> on_describe_;
  Subscription<&Hooks::list_users> on_list_;
  Subscription<&Hooks::check_user> on_check_;
};

}  // namespace rk
