#include "config/bundled_modules.hpp"

#include <algorithm>
#include <filesystem>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr BundledModule kBundledModules[] = {
    {"redisbloom", ""},
#ifdef REDKITE_SEARCH
    {"redisearch", ""},
#else
    {"redisearch", "search (FT.*)"},
#endif
#ifdef REDKITE_JSON
    {"rejson", ""},
#else
    {"rejson", "JSON (JSON.*)"},
#endif
    {"redistimeseries", ""}, {"rediscompat", ""},
};

std::string_view time_series_setting_for(std::string_view argument) {
  for (const std::string_view setting :
       {"ts-chunk-size-bytes", "ts-compaction-policy", "ts-duplicate-policy", "ts-encoding",
        "ts-ignore-max-time-diff", "ts-ignore-max-val-diff", "ts-retention-policy"}) {
    std::string name = "ts-" + lowercase(argument);
    std::ranges::replace(name, '_', '-');
    if (name == setting) return setting;
  }
  return "";
}

}  // namespace

const BundledModule* find_bundled_module(std::string_view path) {
  const std::string file = lowercase(std::filesystem::path(path).filename().string());
  const std::string name = file.substr(0, file.find('.')).substr(file.starts_with("lib") ? 3 : 0);
  const auto* found = std::ranges::find(kBundledModules, name, &BundledModule::name);
  return found == std::end(kBundledModules) ? nullptr : found;
}

bool is_for_search_module(std::string_view directive) {
  // With '=', it is a slip that deserves its own message.
  return directive.starts_with("search-") && directive.find('=') == std::string_view::npos;
}

std::string_view setting_for_argument(const BundledModule& module, std::string_view argument) {
  if (module.name == "redistimeseries") return time_series_setting_for(argument);
  if (module.name != "redisbloom") return "";
  const std::string name = lowercase(argument);
  if (name == "error_rate") return "bf-error-rate";
  if (name == "initial_size") return "bf-initial-size";
  if (name == "cf_max_expansions") return "cf-max-expansions";
  return name.starts_with("bf-") || name.starts_with("cf-") ? argument : "";
}

}  // namespace rk
