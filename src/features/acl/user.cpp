#include "features/acl/user.hpp"

#include <algorithm>

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {
namespace {

constexpr size_t kHashDigits = size_t{2} * SHA256_DIGEST_LENGTH;

std::string hash_password(std::string_view password) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest;
  SHA256(reinterpret_cast<const unsigned char*>(password.data()), password.size(), digest.data());
  return to_hex(digest);
}

bool is_password_hash(std::string_view text) {
  return text.size() == kHashDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Selector new_selector(const Engine& engine) {
  return Selector(*engine.config.acl_pubsub_default == AclPubsubDefault::kAllChannels);
}

}  // namespace

std::vector<std::string_view> split_rules(std::string_view text) { return split_at(text, " \t\r\n"); }

JoinedRules join_selectors(Argv words) {
  JoinedRules joined;
  for (const std::string_view word : words) {
    if (joined.unmatched) {
      joined.rules.back().append(" ").append(word);
    } else {
      joined.rules.emplace_back(word);
      if (word.starts_with('(')) joined.unmatched = word;
    }
    if (word.ends_with(')')) joined.unmatched.reset();
  }
  return joined;
}

User::User(std::string name, const Engine& engine)
    : name_(std::move(name)), selectors_{new_selector(engine)} {}

Status User::apply(std::string_view rule, Engine& engine) {
  const auto is = [rule](std::string_view word) { return equals_ignoring_case(rule, word); };
  if (rule.empty()) return kOk;
  if (std::string_view("><#!").find(rule.front()) != std::string_view::npos) return apply_password_rule(rule);
  if (rule.starts_with('(') && rule.ends_with(')'))
    return add_selector(rule.substr(1, rule.size() - 2), engine);
  if (is("on") || is("off")) {
    on_ = is("on");
  } else if (is("nopass") || is("resetpass")) {
    any_password_ = is("nopass");
    password_hashes_.clear();
    known_hashes_.clear();
  } else if (is("sanitize-payload") || is("skip-sanitize-payload")) {
    skips_sanitizing_ = is("skip-sanitize-payload");
  } else if (is("clearselectors")) {
    selectors_.erase(selectors_.begin() + 1, selectors_.end());
  } else if (is("reset")) {
    *this = User(name_, engine);
  } else {
    return selectors_.front().apply(rule, engine.commands);
  }
  return kOk;
}

// >password and #hash add one; <password and !hash remove it.
Status User::apply_password_rule(std::string_view rule) {
  static constexpr Error kBadHash{
      "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"};
  static constexpr Error kNoSuchPassword{
      "The password you are trying to remove from the user does not exist"};
  const char sign = rule.front();
  std::string hash = sign == '>' || sign == '<' ? hash_password(rule.substr(1)) : std::string(rule.substr(1));
  if (!is_password_hash(hash)) return kBadHash;
  if (sign == '<' || sign == '!') {
    std::erase(password_hashes_, hash);
    return known_hashes_.erase(hash) > 0 ? Status(kOk) : kNoSuchPassword;
  }
  if (known_hashes_.insert(hash).second) password_hashes_.push_back(std::move(hash));
  any_password_ = false;
  return kOk;
}

Status User::add_selector(std::string_view rules, Engine& engine) {
  Selector selector = new_selector(engine);
  for (const std::string_view rule : split_rules(rules)) {
    if (rule.ends_with(')')) return kBadRule;  // In a saved file it would end the selector early.
    RK_TRY(selector.apply(rule, engine.commands));
  }
  selectors_.push_back(std::move(selector));
  return kOk;
}

bool User::accepts(std::string_view password) const {
  if (any_password_) return on_;
  const std::string offered = hash_password(password);
  bool matched = false;
  for (const std::string& hash : password_hashes_) {
    matched |= CRYPTO_memcmp(hash.data(), offered.data(), kHashDigits) == 0;
  }
  return matched && on_;
}

Denial User::check(const CommandEntry& command, Argv argv, int db) const {
  Denial nearest;
  for (const Selector& selector : selectors_) {
    const Denial denial = selector.check(command, argv, db);
    if (!denial) return denial;
    nearest = std::max(nearest, denial);
  }
  return nearest;
}

bool User::may_read_all_keys_in(const CommandEntry& command, Argv argv, int db) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.reads_all_keys() && !selector.check(command, argv, db);
  });
}

bool User::may_read_key(int db, std::string_view key) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.databases().allows(db) && selector.allows_key(key, use::kAccesses);
  });
}

bool User::may_read_every_key() const {
  return std::ranges::any_of(selectors_, [](const Selector& selector) {
    return selector.databases().allows_all() && selector.reads_all_keys();
  });
}

bool User::allows_channel(std::string_view name, bool is_pattern) const {
  return std::ranges::any_of(
      selectors_, [&](const Selector& selector) { return selector.allows_channel(name, is_pattern); });
}

std::vector<std::string_view> User::flags() const {
  std::vector<std::string_view> flags = {on_ ? "on" : "off"};
  if (any_password_) flags.emplace_back("nopass");
  flags.emplace_back(skips_sanitizing_ ? "skip-sanitize-payload" : "sanitize-payload");
  return flags;
}

std::string User::describe() const {
  std::string line = "user " + name_;
  for (const std::string_view flag : flags()) append_word(line, flag);
  for (const std::string& hash : password_hashes_) append_word(line, '#' + hash);
  append_word(line, selectors_.front().describe());
  for (const Selector& selector : selectors().subspan(1)) append_word(line, '(' + selector.describe() + ')');
  return line;
}

}  // namespace rk
