// FT.CONFIG, the older way to the settings that CONFIG knows as search-*.

#include "redkite/config/config.hpp"

#include "features/search/group.hpp"
#include "redkite/config/access.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk::search {
namespace {

struct OlderName {
  std::string_view option;
  std::string_view setting;
};

constexpr OlderName kOlderNames[] = {
    {"MINPREFIX", "search-min-prefix"},
    {"MAXSEARCHRESULTS", "search-max-search-results"},
    {"MAXAGGREGATERESULTS", "search-max-aggregate-results"},
    {"MAXEXPANSIONS", "search-max-prefix-expansions"},
    {"MAXPREFIXEXPANSIONS", "search-max-prefix-expansions"},
    {"TIMEOUT", "search-timeout"},
    {"ON_TIMEOUT", "search-on-timeout"},
    {"CURSOR_MAX_IDLE", "search-cursor-max-idle"},
    {"INDEX_CURSOR_LIMIT", "search-index-cursor-limit"},
    {"DEFAULT_DIALECT", "search-default-dialect"},
};

// Each option is its name, and then what `write` adds, which is `word_count` words in RESP2.
Status reply_options(Call& call, size_t word_count, FunctionRef<void(const AnySetting&)> write) {
  if (call.arg_count() != 3) return wrong_arity(call.command());
  Reply& reply = call.reply();
  const Reply::Open open = reply.open();
  size_t count = 0;
  for (const auto& [option, setting] : kOlderNames) {
    if (call.arg(2) != "*" && !equals_ignoring_case(call.arg(2), option)) continue;
    ++count;
    if (!reply.speaks_resp3()) reply.array(1 + word_count);
    reply.simple(option);
    write(*call.config().find(setting));
  }
  return reply.close_keyed(open, count);
}

Status ft_config_get(Call& call) {
  return reply_options(call, 1, [&](const AnySetting& setting) { call.reply().bulk(setting.show()); });
}

Status ft_config_help(Call& call) {
  Reply& reply = call.reply();
  return reply_options(call, 4, [&](const AnySetting& setting) {
    if (reply.speaks_resp3()) reply.map(2);
    reply.simple("Description");
    reply.simple(setting.spec().help);
    reply.simple("Value");
    reply.bulk(setting.show());
  });
}

Status ft_config_set(Call& call) {
  static constexpr Error kUnknown{"SEARCH_OPTION_INVALID Invalid option"};
  if (call.arg_count() != 4) return wrong_arity(call.command());
  const auto* found = std::ranges::find(kOlderNames, uppercase(call.arg(2)), &OlderName::option);
  if (found == std::end(kOlderNames)) return kUnknown;
  // Here, -1 means that a count has no limit.
  const bool is_unlimited = call.arg(3) == "-1" && found->option.ends_with("RESULTS");
  const std::string_view pair[] = {found->setting, is_unlimited ? "2147483648" : call.arg(3)};
  if (const SettingError error = config_set(call.engine().config, pair, call.session().peer.is_local))
    return fail("SEARCH_PARSE_ARGS {}", *error);
  return call.reply().ok();
}

// These change settings, so unlike in Redis they need the same rights as CONFIG.
constexpr Command::Extras kAsConfig{.categories = category::kAdmin,
                                    .not_in = category::kRead | category::kWrite};

// clang-format off
constexpr Command kCommands[] = {
    {"ft.config", nullptr, min_words(2), kRead, {}, "", "Reads and changes the search settings.", kAsConfig},
    {"ft.config|get", ft_config_get, min_words(2), kRead, {},
     "option", "Gives a search setting by its older name, or all of them for *.", kAsConfig},
    {"ft.config|help", ft_config_help, min_words(2), kRead, {},
     "option", "Describes a search setting, or all of them for *.", kAsConfig},
    {"ft.config|set", ft_config_set, min_words(3), kWrite, {},
     "option value", "Changes a search setting.", kAsConfig},
};
// clang-format on

}  // namespace

void add_config_commands(Engine& engine) { engine.commands.add(kSearchGroup, kCommands); }

}  // namespace rk::search
