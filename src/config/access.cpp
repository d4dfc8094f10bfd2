#include "redkite/config/access.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "redkite/base/glob.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

struct Change {
  AnySetting* setting;
  std::string name;  // The name or alias used, in lower case.
  std::string_view new_text;
  std::string old_text;
};

std::string failure(std::string_view name, std::string_view cause) {
  return fmt::format("CONFIG SET failed (possibly related to argument '{}') - {}", name, cause);
}

SettingError plan(const Config& config, std::span<const std::string_view> pairs, bool client_is_local,
                  std::vector<Change>& changes) {
  if (pairs.size() % 2 != 0) return "syntax error";
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const std::string_view name = pairs[i];
    AnySetting* setting = config.find(name);
    if (!setting) return fmt::format("Unknown option or number of arguments for CONFIG SET - '{}'", name);
    if (setting->has(kAtStartup)) return failure(name, "can't set immutable config");
    if (setting->has(kProtected) && !admits(*config.enable_protected_configs, client_is_local)) {
      return failure(name, "can't set protected config");
    }
    if (std::ranges::count(changes, lowercase(name), &Change::name) > 0) {
      return failure(name, "duplicate parameter");
    }
    changes.push_back({setting, lowercase(name), pairs[i + 1], setting->print()});
  }
  return {};
}

void restore(const std::vector<Change>& changes) {
  for (const Change& change : changes) change.setting->parse(change.old_text);
}

}  // namespace

NamedValues config_get(const Config& config, std::span<const std::string_view> patterns) {
  NamedValues found;
  for (const std::string_view pattern : patterns) {
    const size_t earlier = found.size();
    const auto add = [&](std::string_view name, const AnySetting& setting) {
      const auto is_same = [&](const auto& entry) { return equals_ignoring_case(entry.first, name); };
      if (std::ranges::none_of(std::span(found).first(earlier), is_same))
        found.emplace_back(name, setting.show());
    };
    if (pattern.find_first_of("*?[") == std::string_view::npos) {
      if (const AnySetting* setting = config.find(pattern)) add(pattern, *setting);
      continue;
    }
    for (const AnySetting* setting : config.all()) {
      if (setting->has(kHidden)) continue;
      for (const std::string_view name : setting->name_and_aliases()) {
        if (glob_matches(pattern, name, LetterCase::kIgnore)) add(name, *setting);
      }
    }
  }
  return found;
}

SettingError config_set(Config& config, std::span<const std::string_view> pairs, bool client_is_local) {
  std::vector<Change> changes;
  if (SettingError error = plan(config, pairs, client_is_local, changes)) return error;

  for (const Change& change : changes) {
    if (const SettingError error = change.setting->parse(change.new_text)) {
      restore(changes);
      return failure(change.name, *error);
    }
  }

  std::erase_if(changes, [](const Change& change) {
    return !change.setting->has(kRereads) && change.setting->print() == change.old_text;
  });
  // Last, since it cannot fail and cannot be undone: it drops the passwords that ACL SETUSER gave.
  std::stable_partition(changes.begin(), changes.end(),
                        [&](const Change& change) { return change.setting != &config.requirepass; });
  for (size_t i = 0; i < changes.size(); ++i) {
    if (const SettingError error = changes[i].setting->apply()) {
      restore(changes);
      // A step sees all settings, so any that ran may have acted on any of the new values.
      for (size_t ran = 0; ran <= i; ++ran) changes[ran].setting->apply();
      return failure(changes[i].name, *error);
    }
  }
  return {};
}

}  // namespace rk
