#include "features/search/aggregate/pipeline.hpp"

#include "features/search/query/profile.hpp"

namespace rk::search::aggregate {
namespace {

void report_steps(const Stage& stage, Profile* profile) {
  constexpr std::string_view kNames[] = {"Loader", "Projector", "Filter", "Pager/Limiter"};
  if (profile == nullptr) return;
  for (const RowStep& step : stage.steps) profile->add_step(kNames[step.action.index()], step.rows_passed);
}

size_t operations_of(const Stage& stage) {
  size_t count = 0;
  for (const RowStep& step : stage.steps) {
    if (const auto* load = std::get_if<LoadStep>(&step.action)) count += load->loads.size();
    if (const auto* apply = std::get_if<ApplyStep>(&step.action)) count += apply->expression.size();
    if (const auto* filter = std::get_if<FilterStep>(&step.action)) count += filter->expression.size();
  }
  return count;
}

}  // namespace

Result<Pipeline::Fate> Pipeline::run_step(RowStep& step, DocId doc, Run& run) {
  if (const auto* load = std::get_if<LoadStep>(&step.action)) {
    RK_TRY(run.loader.load(load->loads, doc, row_, workspace_));
  } else if (const auto* apply = std::get_if<ApplyStep>(&step.action)) {
    row_[apply->slot].set(RK_TRY(apply->expression.evaluate(row_, workspace_)));
    RK_TRY(workspace_.handle(row_[apply->slot].bytes()));
  } else if (const auto* filter = std::get_if<FilterStep>(&step.action)) {
    if (!is_true(RK_TRY(filter->expression.evaluate(row_, workspace_)))) {
      if (total_ > 0) --total_;
      return Fate::kDropped;
    }
  } else {
    auto& [rows_to_skip, rows_to_pass] = std::get<LimitStep>(step.action);
    if (rows_to_pass == 0) return Fate::kDropped;
    if (rows_to_skip > 0) {
      --rows_to_skip;
      return Fate::kDropped;
    }
    if (--rows_to_pass == 0 && !counts_all()) {
      next_row_ = input_.size();
      if (is_first_stage_) has_had_enough_ = true;
    }
  }
  ++step.rows_passed;
  return Fate::kPassed;
}

template <class Take>
Status Pipeline::feed(Stage& stage, Run& run, const Take& take) {
  const size_t operations = operations_of(stage) + stage.width / 8;
  row_.resize(stage.width);
  workspace_.clear();
  // Each row is paid for as the next begins, so that running out of time never loses one.
  while (next_row_ < input_.size()) {
    RK_TRY(run.budget.spend(operations + Budget::steps_for(workspace_.handled_bytes())));
    workspace_.clear();
    DocId doc = input_.docs[next_row_];
    const Row given = input_.row(next_row_++);
    if (newest_age_ && has_changed(run.loader.index(), doc)) {
      if (is_first_stage_) continue;
      doc = kNoDoc;
    }
    if (is_first_stage_) ++total_;
    for (Slot slot = 0; slot < row_.size(); ++slot) row_[slot] = slot < given.size() ? given[slot] : Value();
    if (!given.empty()) RK_TRY(workspace_.handle(Value::of(Value::Kind::kArray, given).bytes()));

    Fate fate = Fate::kPassed;
    for (auto step = stage.steps.begin(); step != stage.steps.end() && fate == Fate::kPassed; ++step) {
      fate = RK_TRY(run_step(*step, doc, run));
    }
    if (fate == Fate::kPassed && !RK_TRY(take(doc))) break;
  }
  return kOk;
}

// If time runs out, `lateness` says so, and the rows are those that came before.
Result<Table> Pipeline::sort(Stage& stage, Run& run, Status& lateness) {
  Sorter sorter(std::get<SortStep>(stage.end), run.loader.index().documents(), stage.width);
  const Status fed = feed(stage, run, [&](DocId doc) -> Result<bool> {
    sorter.add(doc, row_);
    return true;
  });
  if (!fed.ok() && !(fed.is(kOutOfTime) && lateness.ok())) return fed;
  if (!fed.ok()) {
    lateness = fed;
    run.budget.renew();
  }
  return sorter.finish();
}

Result<Table> Pipeline::group(Stage& stage, Run& run) {
  Grouper grouper(std::move(std::get<GroupStep>(stage.end)), run.budget);
  RK_TRY(feed(stage, run, [&](DocId /*doc*/) -> Result<bool> {
    RK_TRY(grouper.add(row_, Budget::steps_for(workspace_.handled_bytes())));
    return true;
  }));
  Table groups = RK_TRY(grouper.finish());
  total_ = groups.size();
  return groups;
}

Status Pipeline::run_early_stages(Run& run) {
  Status lateness;
  for (Stage& stage : std::span(plan_.stages).first(plan_.stages.size() - 1)) {
    const bool groups = std::holds_alternative<GroupStep>(stage.end);
    Result<Table> output = groups ? group(stage, run) : sort(stage, run, lateness);
    input_ = output.ok() ? output.take() : Table();
    next_row_ = 0;
    is_first_stage_ = false;
    if (!output.ok()) {
      total_ = 0;
      return output.status();
    }
    report_steps(stage, run.profile);
    if (run.profile != nullptr) run.profile->add_step(groups ? "Grouper" : "Sorter", input_.size());
  }
  return lateness;
}

Batch Pipeline::next_batch(Run& run, size_t most_rows) {
  Stage& stage = plan_.stages.back();
  Batch batch{.rows = {.width = stage.width}};
  batch.trouble = feed(stage, run, [&](DocId doc) -> Result<bool> {
    if (batch.rows.size() == 0) batch.total_at_first_row = total_;
    if (batch.rows.size() < most_rows) batch.rows.add(doc, row_);
    return batch.rows.size() < most_rows;
  });
  // An error would leave the total wrong.
  if (counts_all() && !batch.trouble.ok() && !batch.trouble.is(kOutOfTime)) batch.rows = Table();
  batch.total = std::exchange(total_, 0);
  if (batch.rows.size() == 0 || counts_all()) batch.total_at_first_row = batch.total;
  // Like Redis, it does not look ahead after a full batch.
  batch.is_last = !batch.trouble.is(kOutOfTime) && (batch.rows.size() < most_rows || !batch.trouble.ok());
  report_steps(stage, run.profile);
  return batch;
}

void Pipeline::pause(const Index& index) {
  workspace_ = Workspace();
  if (newest_age_) return;
  plan_.stages.erase(plan_.stages.begin(), plan_.stages.end() - 1);
  newest_age_ = index.last_age();
}

bool Pipeline::has_changed(const Index& index, DocId doc) const {
  if (doc == kNoDoc) return false;
  const DocumentTable& documents = index.documents();
  return !documents.contains(doc) || documents.age(doc) > *newest_age_ || index.is_due(doc);
}

}  // namespace rk::search::aggregate
