#include "features/acl/database_rules.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "features/acl/command_rules.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::string_view kListPrefix = "db=";

bool uses_own_database(const CommandEntry& command) {
  if (command.extras.databases == Databases::kAllArguments) return false;
  const KeySpec& keys = command.keys.front();
  const bool has_keys = keys.kind != KeySpec::Kind::kNone && (keys.use & use::kNotKey) == 0;
  return has_keys || (command.categories & (category::kKeyspace | category::kRead | category::kWrite)) != 0;
}

bool names_database(Databases databases, Argv argv, size_t index) {
  constexpr size_t kAfterKeysAndKeyword = 4;
  if (databases == Databases::kAfterDbKeyword)
    return index >= kAfterKeysAndKeyword && follows_keyword(argv, index, "DB");
  return databases == Databases::kAllArguments ||
         (databases == Databases::kLastArgument && index + 1 == argv.size());
}

}  // namespace

bool DatabaseRules::is_rule(std::string_view word) {
  const std::string rule = lowercase(word);
  return rule == "alldbs" || rule == "resetdbs" || rule.starts_with(kListPrefix);
}

Status DatabaseRules::apply(std::string_view rule) {
  static constexpr Error kOutOfRange{"The provided database ID is out of range"};
  if (equals_ignoring_case(rule, "alldbs")) {
    allowed_.reset();
    return kOk;
  }
  std::set<int64_t> listed;
  if (!equals_ignoring_case(rule, "resetdbs")) {
    const std::string_view list = rule.substr(kListPrefix.size());
    const std::vector<std::string_view> numbers = split_at(list, ",");
    if (std::ssize(numbers) != std::ranges::count(list, ',') + 1) return kBadRule;
    for (const std::string_view number : numbers) {
      const std::optional<int64_t> db = to_integer(number);
      if (!db) return kBadRule;
      if (*db < 0 || *db > INT32_MAX) return kOutOfRange;
      listed.insert(*db);
    }
  }
  allowed_ = std::move(listed);
  return kOk;
}

std::optional<size_t> DatabaseRules::find_forbidden(const CommandEntry& command, Argv argv,
                                                    int own_db) const {
  if (!allowed_) return std::nullopt;
  const Databases databases = command.extras.databases;
  if (databases == Databases::kEvery || (uses_own_database(command) && !allowed_->contains(own_db))) return 0;
  if (databases == Databases::kOwn) return std::nullopt;
  for (size_t index = 1; index < argv.size(); ++index) {
    // The handler refuses anything that is not a number.
    const std::optional<int64_t> db =
        names_database(databases, argv, index) ? to_integer(argv[index]) : std::nullopt;
    if (db && !allowed_->contains(*db)) return index;
  }
  return std::nullopt;
}

std::string DatabaseRules::describe() const {
  if (!allowed_) return "alldbs";
  return allowed_->empty() ? "resetdbs" : fmt::format("{}{}", kListPrefix, fmt::join(*allowed_, ","));
}

}  // namespace rk
