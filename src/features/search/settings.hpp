#pragma once

#include "redkite/config/own_settings.hpp"

namespace rk::search {

enum class OnTimeout { kReturn, kFail };

struct SearchSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  // clang-format off
  Setting<int64_t> timeout_ms{owner, "search-timeout", "500", kLive,
      "Most milliseconds that a query may take, unless it has a TIMEOUT. 0 means no limit."};
  Setting<OnTimeout> on_timeout{owner, "search-on-timeout", "return", kLive,
      "Whether a query that runs out of time gives what it has found, or an error.", one_of("return fail")};
  Setting<int64_t> default_dialect{owner, "search-default-dialect", "1", kLive,
      "The dialect of a query that names none.", between(1, 4)};
  Setting<int64_t> most_search_results{owner, "search-max-search-results", "1000000", kLive,
      "The largest offset and count of FT.SEARCH's LIMIT."};
  Setting<int64_t> most_aggregate_results{owner, "search-max-aggregate-results", "2147483648", kLive,
      "The largest count in FT.AGGREGATE's LIMIT."};
  Setting<int64_t> shortest_prefix{owner, "search-min-prefix", "2", kLive,
      "A prefix or suffix with fewer letters matches nothing.", at_least(1)};
  Setting<int64_t> most_expansions{owner, "search-max-prefix-expansions", "200", kLive,
      "Most words or tags that one prefix, suffix, pattern or fuzzy word stands for.", at_least(1)};
  Setting<int64_t> cursor_max_idle_ms{owner, "search-cursor-max-idle", "300000", kLive,
      "Most milliseconds for which an unread cursor is kept.", at_least(1)};
  Setting<int64_t> most_cursors{owner, "search-index-cursor-limit", "128", kLive,
      "Most cursors that one index may have."};
  // clang-format on
};

}  // namespace rk::search
