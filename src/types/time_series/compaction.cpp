#include "types/time_series/compaction.hpp"

#include <algorithm>

namespace rk::series {
namespace {

constexpr Event kCompacted{"ts.add:dest", kModuleEvents};

const Links* links_at(Keyspace& keyspace, int db, std::string_view key) {
  const Series* series = series_in(keyspace.find(db, key));
  return series != nullptr ? series->links.get() : nullptr;
}

const Rule* rule_to(const Links* source, std::string_view destination) {
  if (source == nullptr) return nullptr;
  const auto rule = std::ranges::find(source->rules, destination, &Rule::destination);
  return rule == source->rules.end() ? nullptr : &*rule;
}

Links& links_of(Series& series, std::string_view key) {
  if (!series.links) series.links = std::make_unique<Links>(Links{.own_key = std::string(key)});
  return *series.links;
}

Edit<SeriesKey> edit_series(Keyspace& keyspace, int db, std::string_view key, const Event& event) {
  return {keyspace.open(db, key), event};
}

void drop_broken_rules(Call& call, Links& links) {
  std::erase_if(links.rules, [&](const Rule& rule) { return !holds(call, links, rule); });
}

void add_to(Summary& summary, const Rule& rule, Sample sample) {
  summary.add(sample.value);
  if (rule.aggregator == Aggregator::kTwa) summary.add_point(sample);
}

Summary summarize(const Series& source, const Rule& rule, Time start) {
  const Time end = rule.buckets.end_of(start);
  Samples samples;
  source.read(std::max(start, source.earliest_kept()), end - 1, samples);
  Summary summary;
  const bool has_edges = rule.aggregator == Aggregator::kTwa && !samples.empty();
  if (const auto before = has_edges ? source.last_before(start) : std::nullopt)
    summary.add_edge(*before, samples.front(), start);
  for (const Sample sample : samples) add_to(summary, rule, sample);
  if (const auto after = has_edges ? source.first_from(end) : std::nullopt)
    summary.add_edge(samples.back(), *after, end);
  return summary;
}

void redo_bucket(Call& call, const Series& source, Rule& rule, Time time) {
  const Time start = rule.buckets.start_of(time);
  const Summary summary = summarize(source, rule, start);
  const Time newest = source.empty() ? 0 : rule.buckets.start_of(source.last().time);
  if (start == rule.open_start.value_or(newest)) {
    rule.open_start = start;
    rule.open = summary;
  } else if (start < rule.open_start.value_or(newest)) {
    auto destination = edit_series(call.keyspace(), call.db(), rule.destination, event::kNone);
    if (summary.has_input_for(rule.aggregator)) {
      destination->change().put({start, summary.result(rule.aggregator)});
    } else {
      destination->change().erase(start, start);
    }
  }
}

// Does nothing if some of the bucket is past the retention period.
void redo_whole_bucket(Call& call, const Series& source, Rule& rule, Time time) {
  if (rule.buckets.start_of(time) >= source.earliest_kept()) redo_bucket(call, source, rule, time);
}

void close_bucket(Call& call, Rule& rule, std::optional<Sample> previous, Sample next) {
  if (!rule.open_start || !rule.open.has_input_for(rule.aggregator)) return;
  if (rule.aggregator == Aggregator::kTwa && previous)
    rule.open.add_edge(*previous, next, rule.buckets.end_of(*rule.open_start));
  edit_series(call.keyspace(), call.db(), rule.destination, kCompacted)
      ->change()
      .put({*rule.open_start, rule.open.result(rule.aggregator)});
}

}  // namespace

bool holds(Call& call, const Links& source, const Rule& rule) {
  const Links* destination = links_at(call.keyspace(), call.db(), rule.destination);
  return destination != nullptr && destination != &source && destination->source == source.own_key;
}

const Rule* rule_feeding(Call& call, const Series& destination) {
  const Links* links = destination.links.get();
  if (links == nullptr || !links->source) return nullptr;
  return rule_to(links_at(call.keyspace(), call.db(), *links->source), links->own_key);
}

bool has_rules(Call& call, const Series& series) {
  return series.links && std::ranges::any_of(series.links->rules, [&](const Rule& rule) {
           return holds(call, *series.links, rule);
         });
}

std::optional<Sample> open_sample(Call& call, const Series& destination) {
  const Rule* rule = rule_feeding(call, destination);
  if (rule == nullptr || !rule->open_start || rule->open.count + rule->open.nans == 0) return std::nullopt;
  if (!destination.empty() && destination.last().time >= *rule->open_start) return std::nullopt;
  return Sample{*rule->open_start, rule->open.result(rule->aggregator)};
}

void link(Series& source, std::string_view source_key, Series& destination, Rule rule) {
  Links& to = links_of(destination, rule.destination);
  to.source = source_key;
  to.rules.clear();
  Links& from = links_of(source, source_key);
  from.source.reset();
  drop_rule(source, rule.destination);
  from.rules.push_back(std::move(rule));
}

void drop_rule(Series& source, std::string_view destination) {
  std::erase_if(source.links->rules, [&](const Rule& rule) { return rule.destination == destination; });
}

void compact_appended(Call& call, Series& source, std::optional<Sample> previous) {
  const Sample sample = source.last();
  bool has_broken_rule = false;
  for (Rule& rule : source.links->rules) {
    const Time start = rule.buckets.start_of(sample.time);
    // After a deletion, the bucket of the previous sample may have closed without its last edge.
    const bool adds_edge = rule.aggregator == Aggregator::kTwa && previous && previous->time < start &&
                           previous->time < rule.open_start;
    if (start == rule.open_start && !adds_edge) {
      add_to(rule.open, rule, sample);
      continue;
    }
    if (!holds(call, *source.links, rule)) {
      has_broken_rule = true;
      continue;
    }
    if (adds_edge) redo_whole_bucket(call, source, rule, previous->time);
    if (start <= rule.open_start) {
      redo_bucket(call, source, rule, start);  // The newest samples have been deleted.
    } else {
      close_bucket(call, rule, previous, sample);
      rule.open_start = start;
      rule.open = {};
      if (rule.aggregator == Aggregator::kTwa && previous && previous->time < start)
        rule.open.add_edge(*previous, sample, start);
      add_to(rule.open, rule, sample);
    }
  }
  if (has_broken_rule) drop_broken_rules(call, *source.links);
}

void compact_changed(Call& call, Series& source, Time from, Time to) {
  drop_broken_rules(call, *source.links);
  for (Rule& rule : source.links->rules) {
    const Time first = rule.buckets.start_of(from);
    const Time last = rule.buckets.start_of(to);
    redo_bucket(call, source, rule, first);
    if (last > first) {
      edit_series(call.keyspace(), call.db(), rule.destination, event::kNone)
          ->change()
          .erase(first + 1, last - 1);
      if (rule.open_start > first && rule.open_start < last) rule.open = {};
      redo_bucket(call, source, rule, last);
    }
    if (rule.aggregator != Aggregator::kTwa) continue;
    // A time-weighted average also depends on the nearest samples outside its bucket.
    if (const auto before = source.last_before(first)) redo_whole_bucket(call, source, rule, before->time);
    if (const auto after = source.first_from(rule.buckets.end_of(to)))
      redo_bucket(call, source, rule, after->time);
  }
}

void follow_rename(Keyspace& keyspace, int db, std::string_view key) {
  if (links_at(keyspace, db, key) == nullptr) return;
  auto renamed = edit_series(keyspace, db, key, event::kQuiet);
  Links& links = *renamed->change().links;
  const std::string old_key = std::exchange(links.own_key, std::string(key));
  // A payload of RESTORE can claim the name of a series that is still there.
  const bool is_rightful = links_at(keyspace, db, old_key) == nullptr;

  if (is_rightful && links.source && links.source != key &&
      rule_to(links_at(keyspace, db, *links.source), old_key) != nullptr) {
    auto source = edit_series(keyspace, db, *links.source, event::kQuiet);
    drop_rule(source->change(), key);
    std::ranges::find(source->change().links->rules, old_key, &Rule::destination)->destination = key;
  } else {
    links.source.reset();
  }
  std::erase_if(links.rules, [&](const Rule& rule) {
    const Links* destination = links_at(keyspace, db, rule.destination);
    return !is_rightful || destination == nullptr || destination->source != old_key;
  });
  for (const Rule& rule : links.rules)
    edit_series(keyspace, db, rule.destination, event::kQuiet)->change().links->source = key;
}

}  // namespace rk::series
