// One set of permissions: commands, databases, keys and channels. A call passes a selector only as a whole.
#pragma once

#include <compare>
#include <map>
#include <set>

#include "features/acl/command_rules.hpp"
#include "features/acl/database_rules.hpp"

namespace rk {

// Why a call is refused. Of several selectors' denials, the greatest came nearest to allowing it.
struct Denial {
  enum class Kind { kNone, kCommand, kDatabase, kKey, kChannel };

  explicit operator bool() const { return kind != Kind::kNone; }
  auto operator<=>(const Denial&) const = default;

  Kind kind = Kind::kNone;
  size_t index = 0;  // Of the database, key or channel among the arguments. Zero if none names it.
};

// Rules are stored with spaces between them, so a name or pattern cannot hold one.
bool is_one_rule_word(std::string_view text);

class Selector {
 public:
  explicit Selector(bool all_channels) : all_channels_(all_channels) {}

  // A failed rule changes nothing.
  Status apply(std::string_view rule, CommandTable& commands);

  Denial check(const CommandEntry& command, Argv argv, int db) const;
  // A subscription to a pattern needs that very pattern among the allowed ones.
  bool allows_channel(std::string_view name, bool is_pattern) const;
  bool allows_key(std::string_view key, uint16_t key_use) const;
  // Whether one pattern covers every key that starts so.
  bool allows_prefix(std::string_view prefix, uint16_t key_use) const;
  bool reads_all_keys() const;
  bool allows_everything() const {
    return all_keys_ && all_channels_ && databases_.allows_all() && commands_.allows_everything();
  }
  const DatabaseRules& databases() const { return databases_; }

  std::string describe_commands() const { return commands_.describe(); }
  std::string describe_keys() const;
  std::string describe_channels() const;
  // Rules that make this selector again.
  std::string describe() const;

 private:
  enum Right : unsigned { kMayRead = 1, kMayWrite = 2, kMayDoBoth = kMayRead | kMayWrite };
  struct KeyPattern {
    std::string glob;
    unsigned rights;
  };

  static unsigned rights_for(uint16_t key_use);
  Status add_key_pattern(std::string_view rule);
  Status add_channel_pattern(std::string_view glob);
  Denial check_keys(const CommandEntry& command, Argv argv) const;
  Denial check_channels(const CommandEntry& command, Argv argv) const;

  CommandRules commands_;
  DatabaseRules databases_;
  std::vector<KeyPattern> keys_;
  std::vector<std::string> channels_;
  // For finding repeats. The lists keep the order given.
  std::map<std::string, size_t> key_places_;
  std::set<std::string, std::less<>> known_channels_;
  bool all_keys_ = false;
  bool all_channels_;
};

}  // namespace rk
