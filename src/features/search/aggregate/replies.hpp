// Writes a batch of rows. If the batch was cut short, Redis gives the rows that it has, and in RESP3 a
// warning.
#pragma once

#include "features/search/aggregate/pipeline.hpp"
#include "redkite/engine/call.hpp"

namespace rk::search::aggregate {

class BatchWriter {
 public:
  BatchWriter(Call& call, Run& run, const Plan& plan, Batch batch);

  // The error to give in place of the reply, if there is one. Ask before writing anything.
  Status refusal() const;
  // Lets running out of time cut the rows short as they are written, unless it must be an error.
  void allow_stopping() { may_stop_ = !fails_if_late_; }

  void write_aggregation();
  void write_hybrid(int64_t started_ns);

 private:
  // Calls `write_row` with the fields of each in turn. Gives their number.
  size_t for_each_row(FunctionRef<void()> write_row);
  void write_fields();
  std::vector<std::string_view> list_warnings() const;

  Call& call_;
  Reply& reply_;
  Run& run_;
  const Plan& plan_;
  Batch batch_;
  bool fails_if_late_;
  bool may_stop_ = false;
  std::vector<Value> fields_;
};

// Runs all of a pipeline, for a command that has no cursor.
Result<Batch> run_to_end(Pipeline& pipeline, Run& run, size_t most_rows);

}  // namespace rk::search::aggregate
