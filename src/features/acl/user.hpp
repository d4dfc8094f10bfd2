// A user: passwords, kept only as SHA-256 hashes, and selectors, any one of which may allow a call.
#pragma once

#include <set>
#include <span>

#include "features/acl/selector.hpp"

namespace rk {

class Engine;

// Splits at spaces and tabs. Quotes mean nothing in rules.
std::vector<std::string_view> split_rules(std::string_view text);
// Makes one rule of the words from "(" to ")". If a selector is left open, `unmatched` gives its first word.
struct JoinedRules {
  std::vector<std::string> rules;
  std::optional<std::string> unmatched;
};
JoinedRules join_selectors(Argv words);

class User {
 public:
  // Off, and allowed nothing but the channels of `acl-pubsub-default`.
  User(std::string name, const Engine& engine);

  // Takes one rule of ACL SETUSER, or a whole selector. A failed rule changes nothing.
  Status apply(std::string_view rule, Engine& engine);

  const std::string& name() const { return name_; }
  bool is_on() const { return on_; }
  bool needs_password() const { return !any_password_; }
  // The time that it takes tells nothing about the stored hashes.
  bool accepts(std::string_view password) const;

  Denial check(const CommandEntry& command, Argv argv, int db) const;
  bool may_read_all_keys_in(const CommandEntry& command, Argv argv, int db) const;
  bool may_read_key(int db, std::string_view key) const;
  // In every database.
  bool may_read_every_key() const;
  bool allows_channel(std::string_view name, bool is_pattern) const;
  bool is_restricted() const { return !selectors_.front().allows_everything(); }

  std::vector<std::string_view> flags() const;
  const std::vector<std::string>& password_hashes() const { return password_hashes_; }
  // The first holds the rules outside parentheses.
  std::span<const Selector> selectors() const { return selectors_; }
  // "user name rule ...", which makes this user again.
  std::string describe() const;

 private:
  Status apply_password_rule(std::string_view rule);
  Status add_selector(std::string_view rules, Engine& engine);

  std::string name_;
  bool on_ = false;
  bool any_password_ = false;
  bool skips_sanitizing_ = false;             // Only reported: RESTORE checks every payload.
  std::vector<std::string> password_hashes_;  // In the order given.
  std::set<std::string> known_hashes_;
  std::vector<Selector> selectors_;
};

}  // namespace rk
