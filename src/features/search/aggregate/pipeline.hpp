// Runs a plan. All stages but the last run at once. The last gives its rows in batches, for which a cursor
// keeps the pipeline between commands.
#pragma once

#include "features/search/aggregate/plan.hpp"

namespace rk::search {
class Profile;
}

namespace rk::search::aggregate {

// What one command lends to a pipeline.
struct Run {
  Loader loader;
  Budget budget;
  Profile* profile = nullptr;
  bool has_too_many_expansions = false;
};

struct Batch {
  Table rows;  // They lack the plan's last loads.
  // Redis counts the rows that it has taken in and not filtered out. In RESP2 it reports that figure as it
  // writes the first row.
  size_t total = 0;
  size_t total_at_first_row = 0;
  Status trouble;  // What cut it short.
  bool is_last = false;
};

class Pipeline {
 public:
  Pipeline(Plan plan, Table first_rows) : plan_(std::move(plan)), input_(std::move(first_rows)) {}

  const Plan& plan() const { return plan_; }
  size_t bytes() const { return input_.bytes(); }

  // For matches that belong in the total, but were never looked for.
  void count_as_taken(size_t rows) { total_ += rows; }

  // Call this first. After kOutOfTime, the batches have what was sorted in time, but no unfinished group.
  Status run_early_stages(Run& run);
  Batch next_batch(Run& run, size_t most_rows);
  // Whether a LIMIT has made it stop reading the first rows.
  bool has_had_enough() const { return has_had_enough_; }

  // Between two commands. A document that changes meanwhile has nothing more loaded from it, and loses its
  // row unless that has been sorted.
  void pause(const Index& index);
  void resume(const Index& index) { plan_.select_again(index.definition()); }

 private:
  enum class Fate : uint8_t { kPassed, kDropped };

  // Gives `take` each row that passes the stage's steps, until it returns false.
  template <class Take>
  Status feed(Stage& stage, Run& run, const Take& take);
  Result<Fate> run_step(RowStep& step, DocId doc, Run& run);
  Result<Table> sort(Stage& stage, Run& run, Status& lateness);
  Result<Table> group(Stage& stage, Run& run);
  bool counts_all() const { return plan_.counts_all && is_first_stage_; }
  bool has_changed(const Index& index, DocId doc) const;

  Plan plan_;
  Table input_;  // Of the stage that is running.
  size_t next_row_ = 0;
  bool is_first_stage_ = true;
  bool has_had_enough_ = false;
  size_t total_ = 0;

  std::vector<Value> row_;
  Workspace workspace_;

  std::optional<uint64_t> newest_age_;  // Of its documents, once it has paused.
};

}  // namespace rk::search::aggregate
