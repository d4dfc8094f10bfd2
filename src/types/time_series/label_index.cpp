#include "types/time_series/label_index.hpp"

#include <algorithm>
#include <set>

#include "redkite/base/hash.hpp"
#include "redkite/base/text.hpp"

namespace rk::series {
namespace {

constexpr Error kBadFilter{"ERR TSDB: failed parsing labels"};

Result<Matcher> parse_matcher(std::string_view text) {
  const bool is_unequal = text.find("!=") != std::string_view::npos;
  const std::string_view marks = is_unequal ? "!=" : "=";
  const std::vector<std::string_view> parts = split_at(text, marks);
  if (parts.empty() || text.find('=') == std::string_view::npos) return kBadFilter;
  // `name=` asks for series without that label.
  if (parts.size() == 1) return Matcher{.name = parts[0], .takes_any_value = true, .is_negated = !is_unequal};
  Matcher matcher{.name = parts[0], .values = {parts[1]}, .is_negated = is_unequal};
  if (!parts[1].starts_with('(')) return matcher;
  const std::string_view list = text.substr(parts[1].data() - text.data());
  if (!list.ends_with(')')) return kBadFilter;
  matcher.values = split_at(list.substr(1, list.size() - 2), ",");
  if (list.size() > 2 && std::ssize(matcher.values) != std::ranges::count(list, ',') + 1) return kBadFilter;
  std::ranges::sort(matcher.values);
  matcher.values.erase(std::unique(matcher.values.begin(), matcher.values.end()), matcher.values.end());
  return matcher;
}

// Labels with the same hash share a list of series, which does no harm: every candidate is checked.
uint64_t hash_of_label(Label label) { return hash_of(label.name) * 31 + hash_of(label.value); }

}  // namespace

bool Matcher::accepts(const Labels& labels) const {
  for (const Label label : labels) {
    if (label.name == name && (takes_any_value || std::ranges::binary_search(values, label.value)))
      return !is_negated;
  }
  return is_negated;
}

Result<std::vector<Matcher>> parse_filter(Argv words) {
  static constexpr Error kNoMatcher{"ERR TSDB: please provide at least one matcher"};
  std::vector<Matcher> matchers;
  for (const std::string_view word : words) matchers.push_back(RK_TRY(parse_matcher(word)));
  if (std::ranges::none_of(matchers, &Matcher::is_selective)) return kNoMatcher;
  return matchers;
}

class LabelIndex::Database final : public Garbage {
 public:
  using Member = StringMap<Labels>::value_type;

  explicit Database(uint64_t own_serial) : serial(own_serial) {}

  bool release_some() override {
    constexpr int kSeriesAtOnce = 256;
    for (int i = 0; i < kSeriesAtOnce && !members_.empty(); ++i) remove(members_.begin()->first);
    return members_.empty();
  }

  void add(std::string_view key, const Labels& labels) {
    const Member& member = *members_.emplace(key, labels).first;
    for (const Label label : labels) lists_[hash_of_label(label)].insert(&member);
  }

  void remove(std::string_view key) {
    const auto member = members_.find(key);
    if (member == members_.end()) return;
    for (const Label label : member->second) {
      const auto list = lists_.find(hash_of_label(label));
      if (list != lists_.end() && list->second.erase(&*member) > 0 && list->second.empty())
        lists_.erase(list);
    }
    members_.erase(member);
  }

  // Those of the matcher that has the fewest.
  std::vector<const Member*> candidates(std::span<const Matcher> matchers) const {
    std::vector<const Member*> found;
    if (matchers.empty()) {
      for (const Member& member : members_) found.push_back(&member);
      return found;
    }
    std::vector<const List*> best;
    size_t fewest = SIZE_MAX;
    for (const Matcher& matcher : matchers) {
      if (!matcher.is_selective()) continue;
      std::vector<const List*> lists;
      size_t count = 0;
      for (const std::string_view value : matcher.values) {
        const auto list = lists_.find(hash_of_label({matcher.name, value}));
        if (list == lists_.end()) continue;
        lists.push_back(&list->second);
        count += list->second.size();
      }
      if (count < fewest) best = std::move(lists);
      fewest = std::min(fewest, count);
    }
    found.reserve(fewest);
    for (const List* list : best) {
      for (const Member* member : *list) found.push_back(member);
    }
    if (best.size() > 1) {
      std::sort(found.begin(), found.end(), ByKey());
      found.erase(std::unique(found.begin(), found.end()), found.end());
    }
    return found;
  }

  const uint64_t serial;

 private:
  struct ByKey {
    bool operator()(const Member* one, const Member* other) const { return one->first < other->first; }
  };
  using List = std::set<const Member*, ByKey>;

  StringMap<Labels> members_;
  std::unordered_map<uint64_t, List> lists_;
};

LabelIndex::LabelIndex(Engine& engine)
    : keyspace_(engine.keyspace),
      databases_(keyspace_.database_count()),
      on_commit_(keyspace_.signals.committed,
                 [this](const Commit& commit) {
                   follow(commit.db, commit.key, commit.hash, series_in(commit.entry));
                 }),
      on_load_(keyspace_.signals.loaded,
               [this](int db, const Entry& entry) {
                 follow(db, entry.key(), hash_of(entry.key()), series_in(&entry));
               }),
      on_flush_(keyspace_.signals.before_flush, [this](int db) { flush(db); }),
      on_swap_(keyspace_.signals.before_swap,
               [this](int first, int second) { std::swap(databases_[first], databases_[second]); }) {
  keyspace_.report_commits(SeriesKey::kType);
}

LabelIndex::~LabelIndex() = default;

void LabelIndex::follow(int db, std::string_view key, uint64_t hash, const Series* series) {
  std::unique_ptr<Database>& database = databases_[db];
  if (series == nullptr) {
    if (database) database->remove(key);
    return;
  }
  if (!database) database = std::make_unique<Database>(++databases_made_);
  const uint64_t mark = hash + database->serial;
  if (series->index_mark == mark) return;
  series->index_mark = mark;
  database->remove(key);
  if (!series->labels().empty()) database->add(key, series->labels());
}

void LabelIndex::flush(int db) {
  for (int i = 0; i < keyspace_.database_count(); ++i) {
    if ((db == i || db == kAllDatabases) && databases_[i]) garbage::add(std::move(databases_[i]), 0);
  }
}

std::vector<Match> LabelIndex::find(int db, std::span<const Matcher> matchers) const {
  std::vector<Match> matches;
  if (!databases_[db]) return matches;
  for (const Database::Member* member : databases_[db]->candidates(matchers)) {
    if (!std::ranges::all_of(matchers,
                             [&](const Matcher& matcher) { return matcher.accepts(member->second); }))
      continue;
    const Entry* entry = keyspace_.find_stored(db, member->first);
    RK_CHECK(series_in(entry) != nullptr);
    if (!keyspace_.has_expired(*entry)) matches.push_back({member->first, series_in(entry)});
  }
  return matches;
}

}  // namespace rk::series
