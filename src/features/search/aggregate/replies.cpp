#include "features/search/aggregate/replies.hpp"

#include "features/search/query/profile.hpp"
#include "features/search/query/query.hpp"
#include "features/search/reply_options.hpp"
#include "features/search/settings.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search::aggregate {

Result<Batch> run_to_end(Pipeline& pipeline, Run& run, size_t most_rows) {
  const bool matched_late = run.budget.time_limit().was_exceeded();
  if (matched_late) run.budget.renew();
  const Status early = pipeline.run_early_stages(run);
  if (!early.ok() && !early.is(kOutOfTime)) return early;
  Batch batch = pipeline.next_batch(run, most_rows);
  if (batch.trouble.is(kOutOfTime)) run.budget.renew();
  if (batch.trouble.ok() && (matched_late || !early.ok())) batch.trouble = kOutOfTime;
  return batch;
}

BatchWriter::BatchWriter(Call& call, Run& run, const Plan& plan, Batch batch)
    : call_(call),
      reply_(call.reply()),
      run_(run),
      plan_(plan),
      batch_(std::move(batch)),
      fails_if_late_(*call.config().of<SearchSettings>().on_timeout == OnTimeout::kFail) {}

Status BatchWriter::refusal() const {
  if (batch_.trouble.ok() || fails_if_late_) return batch_.trouble;
  if (batch_.trouble.is(kOutOfTime)) return kOk;
  const bool passed_a_limit = batch_.trouble.error().code() == "SEARCH_LIMIT_OVER";
  return batch_.rows.size() == 0 || passed_a_limit ? batch_.trouble : kOk;
}

size_t BatchWriter::for_each_row(FunctionRef<void()> write_row) {
  Table& rows = batch_.rows;
  Workspace workspace;
  for (size_t number = 0; number < rows.size(); ++number) {
    const std::span<Value> row = std::span(rows.cells).subspan(number * rows.width, rows.width);
    const size_t steps = row.size() + Budget::steps_for(workspace.handled_bytes());
    workspace.clear();
    Status loaded = run_.loader.load(plan_.last_loads, rows.docs[number], row, workspace);
    if (may_stop_ && run_.budget.time_limit().is_over(steps)) loaded = kOutOfTime;
    if (!loaded.ok()) {
      batch_.trouble = loaded;
      return number;
    }
    plan_.layout.list_fields(row, fields_);
    write_row();
  }
  if (run_.profile != nullptr && !plan_.last_loads.empty()) run_.profile->add_step("Loader", rows.size());
  return rows.size();
}

void BatchWriter::write_fields() {
  reply_.map(fields_.size() / 2);
  for (size_t i = 0; i < fields_.size(); i += 2) {
    reply_.bulk(fields_[i].text());
    reply_value(reply_, fields_[i + 1], run_.loader.form());
  }
}

std::vector<std::string_view> BatchWriter::list_warnings() const {
  const bool is_late = batch_.trouble.is(kOutOfTime);
  std::vector<std::string_view> warnings;
  if (is_late) warnings.push_back(kTimeoutWarning);
  if (run_.has_too_many_expansions) warnings.push_back(kExpansionsWarning);
  if (!batch_.trouble.ok() && !is_late) warnings.push_back(batch_.trouble.error().text);
  return warnings;
}

void BatchWriter::write_aggregation() {
  if (run_.profile != nullptr) run_.profile->begin_reply(reply_);
  if (!reply_.speaks_resp3()) {
    const Reply::Open list = reply_.open();
    reply_.value(batch_.total_at_first_row);
    reply_.close(list, 1 + for_each_row([this] { write_fields(); }));
    return;
  }
  begin_results_map(reply_, run_.loader.form());
  const Reply::Open list = reply_.open();
  const size_t count = for_each_row([this] {
    reply_.map(2);
    reply_.simple("extra_attributes");
    write_fields();
    reply_.simple("values");
    reply_.array(0);
  });
  reply_.close(list, count);
  end_results_map(reply_, batch_.total, list_warnings());
}

void BatchWriter::write_hybrid(int64_t started_ns) {
  if (run_.profile != nullptr) run_.profile->begin_reply(reply_);
  reply_.map(4);
  reply_.simple("total_results");
  reply_.value(batch_.total);
  reply_.simple("results");
  const Reply::Open list = reply_.open();
  reply_.close(list, for_each_row([this] { write_fields(); }));
  reply_.simple("warnings");
  reply_warnings(reply_, list_warnings());
  reply_.simple("execution_time");
  reply_.real(static_cast<double>(call_.engine().clock.steady_ns() - started_ns) / 1e6);
}

}  // namespace rk::search::aggregate
