#include "features/acl/user_files.hpp"

#include <algorithm>
#include <system_error>

#include "redkite/base/log.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/conf_text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

[[noreturn]] void refuse(const ConfLine& line, std::string_view reason) {
  const bool has_false_space = std::ranges::any_of(line.words, has_no_break_space);
  throw UserFileError(fmt::format("{}: {}{}", line.origin, reason, has_false_space ? kNoBreakSpaceHint : ""));
}

std::vector<ConfLine> read_acl_file(const std::string& path) {
  std::string text;
  try {
    text = read_text_file(path);
  } catch (const std::system_error& error) {
    throw UserFileError(
        fmt::format("Error loading ACLs, opening file '{}': {}", path, error.code().message()));
  }
  std::vector<ConfLine> lines;
  size_t number = 0;
  for (const std::string_view line_text : split_lines(text)) {
    const std::vector<std::string_view> words = split_rules(without_byte_order_mark(line_text));
    ++number;
    const std::string origin = fmt::format("{}:{}", path, number);
    if (line_text.find('\0') != std::string_view::npos) refuse({.origin = origin}, kNotText);
    if (words.empty() || words.front().starts_with('#')) continue;
    if (words.size() < 2 || !equals_ignoring_case(words.front(), "user")) {
      refuse({{words.begin(), words.end()}, origin},
             "should start with user keyword followed by the username");
    }
    lines.push_back({{words.begin() + 1, words.end()}, origin});
  }
  return lines;
}

User parse_user(const ConfLine& line, Engine& engine) {
  const std::string& name = line.words.front();
  if (name.empty() || !is_one_rule_word(name)) refuse(line, "a username must be one word");
  const std::vector<std::string_view> words(line.words.begin() + 1, line.words.end());
  const JoinedRules joined = join_selectors(words);
  if (joined.unmatched) refuse(line, "Unmatched parenthesis in selector definition");
  User user(name, engine);
  size_t number = 0;
  for (const std::string& rule : joined.rules) {
    ++number;
    const Status applied = user.apply(rule, engine);
    if (applied.ok()) continue;
    const std::string which = applied.is(kUnknownInRule) ? fmt::format("'{}'", rule) : std::to_string(number);
    refuse(line,
           fmt::format("Error in applying operation {} to user '{}': {}", which, name, applied.error().text));
  }
  return user;
}

}  // namespace

DeclaredUsers read_declared_users(Engine& engine) {
  const Config& config = engine.config;
  if (!config.aclfile->empty() && !config.users.empty()) {
    refuse(config.users.front(), "`user` lines cannot be combined with `aclfile`: move them into that file");
  }
  DeclaredUsers users;
  for (const ConfLine& line : config.aclfile->empty() ? config.users : read_acl_file(*config.aclfile)) {
    const std::string& name = line.words.front();
    if (!users.emplace(name, parse_user(line, engine)).second) {
      refuse(line, fmt::format("Duplicate user '{}' found", name));
    }
  }
  if (!users.contains(kDefaultUser)) users.emplace(kDefaultUser, built_in_default_user(engine));
  const User& default_user = users.find(kDefaultUser)->second;
  if (!config.requirepass->empty() &&
      !(default_user.needs_password() && default_user.accepts(*config.requirepass))) {
    log::warning("requirepass has no effect, because a `user default` line overrides it");
  }
  return users;
}

User built_in_default_user(Engine& engine) {
  User user(std::string(kDefaultUser), engine);
  for (const std::string_view rule : {"on", "~*", "&*", "+@all"}) user.apply(rule, engine).take();
  apply_requirepass(user, engine);
  return user;
}

void apply_requirepass(User& user, Engine& engine) {
  const std::string& password = *engine.config.requirepass;
  user.apply("nopass", engine).take();
  if (!password.empty()) user.apply('>' + password, engine).take();
}

std::string conf_line_of(const User& user) {
  std::string line;
  const std::string description = user.describe();
  for (const std::string_view word : split_rules(description))
    append_word(line, word.find_first_of("\"'") == std::string_view::npos ? std::string(word) : quote(word));
  return line;
}

}  // namespace rk
