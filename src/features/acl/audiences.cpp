#include "features/acl/audiences.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"

namespace rk {

Audiences::Audiences(Engine& engine)
    : engine_(engine),
      users_(engine.feature<Users>()),
      on_change_(users_.changed, [this] { is_stale_ = true; }),
      on_find_(engine.hooks.find_audience, [this](std::string_view key, Audience& audience) {
        if (is_stale_) find_watchers();
        describe(key, audience);
      }) {}

void Audiences::find_watchers() {
  is_stale_ = false;
  watchers_.clear();
  for (const auto& [name, user] : users_.all()) {
    if (std::ranges::any_of(user->selectors(), &Selector::reads_all_keys) || !can_watch_memory(*user))
      continue;
    std::string rules;
    for (const Selector& selector : user->selectors()) rules += selector.describe_keys() + " ";
    watchers_.push_back({{user->selectors().begin(), user->selectors().end()}, hash_of(rules)});
  }
}

bool Audiences::can_watch_memory(const User& user) const {
  static constexpr std::string_view kShowMemory[] = {
      "info",        "memory|stats", "memory|doctor", "memory|malloc-stats",
      "cache.stats", "cache.curve",  "cache.doctor"};
  return std::ranges::any_of(engine_.commands.all(), [&user](const CommandEntry& command) {
    const bool shows_memory = std::ranges::count(kShowMemory, command.name) > 0;
    const std::array<std::string_view, 2> words = {command.name, "memory"};
    return shows_memory && !user.check(command, Argv(words).first(command.accepts(words.size()) ? 2 : 1), 0);
  });
}

// The ID depends on the readers' rules and not their names, so that new rights mean new dictionaries.
void Audiences::describe(std::string_view key, Audience& audience) const {
  for (const Watcher& watcher : watchers_) {
    const auto may = [&](uint16_t key_use) {
      return std::ranges::any_of(watcher.selectors,
                                 [&](const Selector& one) { return one.allows_key(key, key_use); });
    };
    if (may(use::kAccesses)) {
      audience.id += watcher.rules_hash;
    } else if (may(use::kUpdates)) {
      audience.has_blind_writer = true;
    }
  }
}

}  // namespace rk
