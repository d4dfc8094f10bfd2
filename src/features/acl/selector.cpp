#include "features/acl/selector.hpp"

#include <algorithm>

#include "redkite/base/glob.hpp"
#include "redkite/base/text.hpp"

namespace rk {

bool is_one_rule_word(std::string_view text) {
  return std::ranges::none_of(text, [](char c) { return c == ' ' || c == '\0' || (c >= '\t' && c <= '\r'); });
}

Status Selector::apply(std::string_view rule, CommandTable& commands) {
  const auto is = [rule](std::string_view word) { return equals_ignoring_case(rule, word); };
  if (rule.empty() || !is_one_rule_word(rule)) return kBadRule;
  if (is("allkeys") || is("~*") || is("resetkeys")) {
    all_keys_ = !is("resetkeys");
    keys_.clear();
    key_places_.clear();
    return kOk;
  }
  if (is("allchannels") || is("&*") || is("resetchannels")) {
    all_channels_ = !is("resetchannels");
    channels_.clear();
    known_channels_.clear();
    return kOk;
  }
  if (DatabaseRules::is_rule(rule)) return databases_.apply(rule);
  if (is("allcommands")) return commands_.apply("+@all", commands);
  if (is("nocommands")) return commands_.apply("-@all", commands);
  switch (rule.front()) {
    case '+':
    case '-':
      return commands_.apply(rule, commands);
    case '~':
    case '%':
      return add_key_pattern(rule);
    case '&':
      return add_channel_pattern(rule.substr(1));
    default:
      return kBadRule;
  }
}

// ~glob, %R~glob, %W~glob or %RW~glob
Status Selector::add_key_pattern(std::string_view rule) {
  static constexpr Error kAfterAllKeys{
      "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any "
      "effect. Try 'resetkeys' to start with an empty list of patterns"};
  if (all_keys_) return kAfterAllKeys;
  const size_t tilde = rule.find('~');
  const std::string letters = lowercase(rule.substr(0, tilde));
  unsigned rights = 0;
  if (letters == "%r") rights = kMayRead;
  if (letters == "%w") rights = kMayWrite;
  if (letters.empty() || letters == "%rw" || letters == "%wr") rights = kMayDoBoth;
  if (rights == 0) return kBadRule;

  const std::string_view glob = tilde == std::string_view::npos ? "" : rule.substr(tilde + 1);
  const auto [place, is_new] = key_places_.emplace(glob, keys_.size());
  if (is_new) keys_.push_back({place->first, 0});
  keys_[place->second].rights |= rights;
  return kOk;
}

Status Selector::add_channel_pattern(std::string_view glob) {
  static constexpr Error kAfterAllChannels{
      "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any "
      "effect. Try 'resetchannels' to start with an empty list of channels"};
  if (all_channels_) return kAfterAllChannels;
  if (known_channels_.emplace(glob).second) channels_.emplace_back(glob);
  return kOk;
}

Denial Selector::check(const CommandEntry& command, Argv argv, int db) const {
  if ((command.flags & kNoAuth) == 0 && !commands_.allows(command, argv)) return {Denial::Kind::kCommand};
  if (const auto index = databases_.find_forbidden(command, argv, db))
    return {Denial::Kind::kDatabase, *index};
  if (const Denial denial = check_keys(command, argv)) return denial;
  return check_channels(command, argv);
}

Denial Selector::check_keys(const CommandEntry& command, Argv argv) const {
  Denial denial;
  if (all_keys_) return denial;
  // A bad key count hides keys from this walk, but then the handler refuses the call.
  command.for_each_key(argv, [&](size_t index, uint16_t key_use) {
    if (!denial && (key_use & use::kNotKey) == 0 && !allows_key(argv[index], key_use)) {
      denial = {Denial::Kind::kKey, index};
    }
  });
  return denial;
}

unsigned Selector::rights_for(uint16_t key_use) {
  unsigned needed = 0;
  if ((key_use & use::kAccesses) != 0) needed |= kMayRead;
  if ((key_use & (use::kUpdates | use::kInserts | use::kDeletes)) != 0) needed |= kMayWrite;
  return needed;
}

bool Selector::allows_prefix(std::string_view prefix, uint16_t key_use) const {
  if (all_keys_) return true;
  const unsigned needed = rights_for(key_use);
  return std::ranges::any_of(keys_, [&](const KeyPattern& pattern) {
    const std::string_view glob = pattern.glob;
    const bool is_in_set = glob.rfind('[') + 1 > glob.rfind(']') + 1;
    const bool takes_any_end = glob.ends_with('*') && !glob.ends_with("\\*") && !is_in_set;
    const bool takes_prefix = prefix.empty() ? glob == "*" : glob_matches(glob, prefix);
    return (pattern.rights & needed) == needed && takes_any_end && takes_prefix;
  });
}

bool Selector::allows_key(std::string_view key, uint16_t key_use) const {
  if (all_keys_) return true;
  const unsigned needed = rights_for(key_use);
  return std::ranges::any_of(keys_, [&](const KeyPattern& pattern) {
    return (pattern.rights & needed) == needed && glob_matches(pattern.glob, key);
  });
}

Denial Selector::check_channels(const CommandEntry& command, Argv argv) const {
  const Channels channels = command.extras.channels;
  if (all_channels_ || channels == Channels::kNone) return {};
  const bool by_pattern = channels == Channels::kAllPatterns;
  const size_t end = channels == Channels::kFirst ? 2 : argv.size();
  for (size_t index = 1; index < end; ++index) {
    if (!allows_channel(argv[index], by_pattern)) return {Denial::Kind::kChannel, index};
  }
  return {};
}

bool Selector::allows_channel(std::string_view name, bool is_pattern) const {
  if (all_channels_) return true;
  if (is_pattern) return known_channels_.contains(name);
  return std::ranges::any_of(channels_, [name](const std::string& glob) { return glob_matches(glob, name); });
}

bool Selector::reads_all_keys() const {
  return all_keys_ || std::ranges::any_of(keys_, [](const KeyPattern& pattern) {
           return pattern.glob == "*" && (pattern.rights & kMayRead) != 0;
         });
}

std::string Selector::describe_keys() const {
  static constexpr std::string_view kPrefixByRights[] = {"", "%R~", "%W~", "~"};
  std::string text;
  for (const auto& [glob, rights] : keys_) {
    // No pattern may follow ~* when the rules are read back, and none would add to it.
    if (glob == "*" && rights == kMayDoBoth) return "~*";
    append_word(text, std::string(kPrefixByRights[rights]) + glob);
  }
  return all_keys_ ? "~*" : text;
}

std::string Selector::describe_channels() const {
  std::string text = all_channels_ ? "&*" : "";
  for (const std::string& glob : channels_) append_word(text, '&' + glob);
  return text;
}

std::string Selector::describe() const {
  std::string text = describe_keys();
  if (!all_channels_) append_word(text, "resetchannels");
  append_word(text, describe_channels());
  if (!databases_.allows_all()) append_word(text, databases_.describe());  // Redis cannot read `alldbs`.
  append_word(text, describe_commands());
  return text;
}

}  // namespace rk
