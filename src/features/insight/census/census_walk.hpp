// Takes one census, in steps. A table keeps its keys in the order of their hashes, so the first part of a
// scan is a fair sample of them.
//
// Finding a key's family costs several times as much as reading its size. So a long walk sorts only some keys
// into families, choosing the larger ones more often and weighting each by the inverse of its chance. A
// family of a few huge keys is then measured as well as one of very many small ones.
#pragma once

#include "features/insight/census/family_census.hpp"
#include "features/insight/observer.hpp"

namespace rk::insight {

class CensusWalk {
 public:
  // Only a walk of at most this many keys notes their deadlines.
  static constexpr size_t kMostKeysWithDeadlines = 32'768;

  CensusWalk(const Keyspace& keyspace, Observer& observer, size_t most_keys);
  CensusWalk(const CensusWalk&) = delete;
  ~CensusWalk() { observer_.is_learning = true; }

  // Takes about 0.1 ms, and returns whether there is more to do.
  bool step();
  FamilyCensus take_result() { return std::move(census_); }

 private:
  void begin_pass();
  void begin_database(int db);
  void scan_some();
  void visit(const Entry& entry);
  KeyFamilies::Id family_of(const Entry& entry, double bytes);
  bool end_pass();

  const Keyspace& keyspace_;
  Observer& observer_;
  size_t most_keys_;
  FamilyCensus census_;

  // Of the present pass.
  uint64_t families_version_ = 0;
  size_t key_count_ = 0;
  double data_bytes_ = 0;
  double visited_share_ = 1;
  double least_chance_ = 1;
  double chance_per_byte_ = 0;
  double chances_so_far_ = 0;
  KeyFamilies::Id finished_families_ = 0;

  // Of the present database.
  int db_ = 0;
  Cursor cursor_ = 0;
  size_t visits_left_ = 0;
  double keys_per_visit_ = 1;
  double table_bytes_per_key_ = 0;
};

}  // namespace rk::insight
