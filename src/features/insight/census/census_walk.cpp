#include "features/insight/census/census_walk.hpp"

#include <algorithm>
#include <cmath>

#include "redkite/base/memory/memory.hpp"

namespace rk::insight {
namespace {

// A family with 1% of the keys or bytes then has 2,000 keys in the sample, and an error of about 2%.
constexpr double kKeysSorted = 200'000;
constexpr size_t kKeysPerScan = 1024;

// A key gets a family without waiting for others if it is this large, in bytes and as a share of the data.
constexpr double kNotableBytes = 16 * 1024;
constexpr double kNotableShare = 0.001;
// And so does every key of a server that has no more than these, while that leaves room for later families.
constexpr size_t kMostKeysAllNotable = 100;
constexpr size_t kMostFamiliesOfFewKeys = KeyFamilies::kMostChildren / 2;

}  // namespace

CensusWalk::CensusWalk(const Keyspace& keyspace, Observer& observer, size_t most_keys)
    : keyspace_(keyspace), observer_(observer), most_keys_(most_keys) {
  begin_pass();
}

void CensusWalk::begin_pass() {
  families_version_ = observer_.families.version();
  key_count_ = keyspace_.total_key_count();
  data_bytes_ = static_cast<double>(std::max<size_t>(memory::data_bytes(), 1));
  const auto keys = static_cast<double>(std::max<size_t>(key_count_, 1));
  visited_share_ = std::min(static_cast<double>(most_keys_) / keys, 1.0);
  least_chance_ = kKeysSorted / (keys * visited_share_);
  chance_per_byte_ = kKeysSorted / (data_bytes_ * visited_share_);
  census_ = {.taken_at = keyspace_.now(), .is_estimated = visited_share_ < 1 || least_chance_ < 1};
  begin_database(0);
}

void CensusWalk::begin_database(int db) {
  while (db < keyspace_.database_count() && keyspace_.key_count(db) == 0) ++db;
  db_ = db;
  if (db == keyspace_.database_count()) return;
  const auto keys = static_cast<double>(keyspace_.key_count(db));
  const double visits = std::ceil(keys * visited_share_);
  cursor_ = 0;
  visits_left_ = visited_share_ < 1 ? static_cast<size_t>(visits) : SIZE_MAX;
  keys_per_visit_ = keys / visits;
  table_bytes_per_key_ = static_cast<double>(keyspace_.index_bytes(db)) / keys;
}

bool CensusWalk::step() {
  if (db_ < keyspace_.database_count()) {
    scan_some();
    if (db_ < keyspace_.database_count()) return true;
    if (!end_pass()) return true;
  }
  if (finished_families_ == census_.families.size()) return false;
  census_.families[finished_families_++].deadlines.finish();
  return true;
}

void CensusWalk::scan_some() {
  cursor_ = keyspace_.scan(db_, cursor_, kKeysPerScan, [this](const Entry& entry) {
    if (visits_left_ == 0) return;
    --visits_left_;
    if (entry.deadline() >= census_.taken_at) visit(entry);
  });
  if (cursor_ == 0 || visits_left_ == 0) begin_database(db_ + 1);
}

void CensusWalk::visit(const Entry& entry) {
  const size_t box_bytes = entry.box_bytes();
  const auto rough_bytes = static_cast<double>(entry.total_size() + box_bytes);
  const double chance = std::min(std::max(least_chance_, rough_bytes * chance_per_byte_), 1.0);
  if (chance < 1) {
    chances_so_far_ += chance;
    if (chances_so_far_ < 1) return;
    --chances_so_far_;
  }

  const KeyFamilies::Id id = family_of(entry, rough_bytes);
  if (id >= census_.families.size()) census_.families.resize(id + 1);
  Holdings& family = census_.families[id];
  const double weight = keys_per_visit_ / chance;
  const double other_bytes = table_bytes_per_key_ + static_cast<double>(box_bytes);
  family.keys += weight;
  family.bytes += weight * (other_bytes + static_cast<double>(Slab::good_size(entry.total_size())));
  family.plain_bytes +=
      weight * (other_bytes + static_cast<double>(Slab::good_size(plain_total_size(entry))));
  if (family.databases.empty() || family.databases.back() != db_) family.databases.push_back(db_);
  if (entry.has_deadline() && most_keys_ <= kMostKeysWithDeadlines)
    family.deadlines.add(static_cast<double>(entry.deadline() - census_.taken_at), weight);
}

KeyFamilies::Id CensusWalk::family_of(const Entry& entry, double bytes) {
  const bool is_among_few =
      key_count_ <= kMostKeysAllNotable && observer_.families.size() < kMostFamiliesOfFewKeys;
  const bool is_notable = is_among_few || bytes >= std::max(kNotableBytes, kNotableShare * data_bytes_);
  if (is_notable && observer_.is_learning) return observer_.families.single_out(entry.key());
  return observer_.classify(entry.key());
}

// A family that was founded on the way has missed its first keys. Then there is a second pass, in which none
// can be founded.
bool CensusWalk::end_pass() {
  if (observer_.is_learning && observer_.families.version() != families_version_) {
    observer_.is_learning = false;
    begin_pass();
    if (db_ < keyspace_.database_count()) return false;
  }
  for (KeyFamilies::Id id = 0; id < census_.families.size(); ++id) {
    Holdings& family = census_.families[id];
    family.name = observer_.families.name(id);
    census_.keys += family.keys;
    census_.bytes += family.bytes;
  }
  return true;
}

}  // namespace rk::insight
