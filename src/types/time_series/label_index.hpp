// Finds series by their labels. It hangs on the write gate, so it follows renames, expiry, eviction and
// loads.
#pragma once

#include "redkite/engine/engine.hpp"
#include "redkite/resp/argv.hpp"
#include "types/time_series/series.hpp"

namespace rk::series {

// One expression of a FILTER.
struct Matcher {
  bool accepts(const Labels& labels) const;
  // Whether it names values of which a series must have one.
  bool is_selective() const { return !is_negated && !takes_any_value; }

  std::string_view name;
  std::vector<std::string_view> values;
  bool takes_any_value = false;
  bool is_negated = false;
};

// At least one of the result is selective.
Result<std::vector<Matcher>> parse_filter(Argv words);

// Both die with a change to the key.
struct Match {
  std::string_view key;
  const Series* series;
};

class LabelIndex {
 public:
  explicit LabelIndex(Engine& engine);
  ~LabelIndex();

  // In order of their keys. Without matchers it gives every series that has labels, in any order.
  std::vector<Match> find(int db, std::span<const Matcher> matchers) const;

 private:
  class Database;

  void follow(int db, std::string_view key, uint64_t hash, const Series* series);
  void flush(int db);

  Keyspace& keyspace_;
  std::vector<std::unique_ptr<Database>> databases_;  // Null until one has a series.
  uint64_t databases_made_ = 0;
  Subscription<&Keyspace::Signals::committed> on_commit_;
  Subscription<&Keyspace::Signals::loaded> on_load_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
};

}  // namespace rk::series
