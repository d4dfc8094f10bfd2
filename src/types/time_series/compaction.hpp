// Compaction rules, which keep one series as a summary of another.
//
// The two ends know each other by name, and a rule holds only while each names the other. So deleting,
// replacing, expiring or evicting one end needs no change to the other. Only a rename does.
#pragma once

#include "redkite/engine/call.hpp"
#include "types/time_series/series.hpp"

namespace rk::series {

// These see whether the other end agrees. The series is in the call's database.
bool holds(Call& call, const Links& source, const Rule& rule);
// Null if no rule feeds this series.
const Rule* rule_feeding(Call& call, const Series& destination);
bool has_rules(Call& call, const Series& series);

// What the open bucket would give the destination if it closed now.
std::optional<Sample> open_sample(Call& call, const Series& destination);

void link(Series& source, std::string_view source_key, Series& destination, Rule rule);
void drop_rule(Series& source, std::string_view destination);

// Each is called after the change to a source, which has links.
void compact_appended(Call& call, Series& source, std::optional<Sample> previous);
void compact_changed(Call& call, Series& source, Time from, Time to);

// Tells the other ends that their series is now under this key.
void follow_rename(Keyspace& keyspace, int db, std::string_view key);

}  // namespace rk::series
