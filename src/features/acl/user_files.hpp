// Users as files declare them: the `user` lines of redis.conf, or an ACL file.
#pragma once

#include <map>
#include <stdexcept>

#include "features/acl/user.hpp"

namespace rk {

inline constexpr std::string_view kDefaultUser = "default";

using DeclaredUsers = std::map<std::string, User, std::less<>>;

// Names the file and line. It never quotes a word that might be a password.
struct UserFileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// From `aclfile` if there is one, and otherwise from the conf file. Unless they say otherwise, the default
// user may do everything, with `requirepass` as its password. Throws UserFileError.
DeclaredUsers read_declared_users(Engine& engine);

// The default user that results where no line declares one.
User built_in_default_user(Engine& engine);
void apply_requirepass(User& user, Engine& engine);

// The user's line for redis.conf, where quotes have a meaning that they lack in an ACL file.
std::string conf_line_of(const User& user);

}  // namespace rk
