#include "features/cache/ttl_jitter.hpp"

#include <map>

#include "features/locks/lock_value.hpp"
#include "redkite/base/prefixes.hpp"
#include "redkite/base/random.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "types/common/expiry_option.hpp"
#include "types/string/string.hpp"

namespace rk {

struct JitterRules {
  std::map<std::string, int64_t, std::less<>> percent_by_prefix;
};

template <>
SettingError parse_value<JitterRules>(std::string_view text, const Domain& /*domain*/, JitterRules& value) {
  const auto words = split_words(text);
  if (!words) return "unbalanced quotes";
  JitterRules rules;
  // A conf file's `ttl-jitter ""` may arrive as one empty word.
  const bool is_blank = words->size() == 1 && words->front().empty();
  if (words->size() % 2 != 0 && !is_blank) return "each prefix needs a percentage after it";
  for (size_t i = 0; i + 1 < words->size(); i += 2) {
    const int64_t percent = to_integer((*words)[i + 1]).value_or(-1);
    if (percent < 0 || percent > 99) return "a percentage must be a whole number from 0 to 99";
    rules.percent_by_prefix[(*words)[i]] = percent;
  }
  value = std::move(rules);
  return {};
}

template <>
std::string print_value<JitterRules>(const JitterRules& value) {
  Words words;
  for (const auto& [prefix, percent] : value.percent_by_prefix) {
    words.push_back(prefix);
    words.push_back(std::to_string(percent));
  }
  return print_value<Words>(words);
}

namespace {

struct JitterSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Setting<JitterRules> rules{owner, "ttl-jitter", "", kManyWords,
                             "Pairs of a key prefix and a percentage. TTLs under the prefix are shortened at "
                             "random by up to that much."};
};

// INCR and then EXPIRE is the usual rate limiter, and CL.THROTTLE's value is an integer too.
bool is_lock_or_counter(const Entry& entry) {
  if (entry.type() == Type::kString) {
    const PlainEntry plain(entry);
    return to_integer(View<String>(&*plain)->view()).has_value();
  }
  return Lock::in(entry).has_value();
}

class TtlJitter {
 public:
  explicit TtlJitter(Engine& engine)
      : rules_(*engine.config.of<JitterSettings>().rules),
        on_ttl_(engine.feature<TtlAdjusters>().adjust, std::bind_front(&TtlJitter::shorten, this)) {
    engine.config.of<JitterSettings>().rules.on_change([this] { listen_while_needed(); });
    listen_while_needed();
  }

 private:
  void listen_while_needed() { on_ttl_.listen(!rules_.percent_by_prefix.empty()); }

  void shorten(const Call& call, RelativeTtl& ttl) const {
    // Other libraries' locks and rate limiters are scripts.
    if (call.origin() == Origin::kScript || call.session().replays || ttl.deadline <= call.now()) return;
    std::optional<int64_t> percent;
    for_each_prefix_of(ttl.key, rules_.percent_by_prefix, [&percent](const auto& rule) {
      if (!percent) percent = rule.second;
    });
    if (!percent || (ttl.existing != nullptr && is_lock_or_counter(*ttl.existing))) return;
    const auto most_ms = static_cast<uint64_t>(__int128_t{ttl.deadline - call.now()} * *percent / 100);
    ttl.deadline -= static_cast<int64_t>(random_below(most_ms + 1));
  }

  const JitterRules& rules_;
  Subscription<&TtlAdjusters::adjust> on_ttl_;
};

}  // namespace

void install_ttl_jitter(Engine& engine) { engine.feature<TtlJitter>(); }

}  // namespace rk
