#include "features/search/aggregate/plan.hpp"

#include <algorithm>

#include "features/search/arguments.hpp"

namespace rk::search::aggregate {
namespace {

using expression::Expression;
using Origin = Property::Origin;

constexpr Error kLoadAfterGroups{"SEARCH_QUERY_BAD LOAD cannot be applied after projectors or reducers"};

Status not_loaded(std::string_view name) {
  return fail("SEARCH_PROP_NOT_FOUND Property not loaded nor in pipeline: `{}`", name);
}

Status check_size(const Clauses& clauses) {
  size_t count = clauses.list.size();
  for (const Clause& clause : clauses.list) {
    if (const auto* group = std::get_if<GroupClause>(&clause))
      count += group->keys.size() + group->reducers.size();
  }
  if (count <= PlanRequest::kMostClauses) return kOk;
  return fail("SEARCH_LIMIT_OVER An aggregation may have at most {} steps and properties",
              PlanRequest::kMostClauses);
}

class Planner {
 public:
  explicit Planner(const PlanRequest& request) : request_(request) {
    for (const std::string& name : request.given) {
      add_slot(name, name == Expression::kMatchedTerms ? Origin::kHidden : Origin::kFinal);
    }
  }

  Result<Plan> make() {
    for (const Clause& clause : request_.clauses.list) {
      RK_TRY(std::visit([this](const auto& each) { return add(each); }, clause));
    }
    end_stage(std::monostate());
    plan_.last_loads = std::move(pending_);
    return std::move(plan_);
  }

 private:
  // Which fields of the schema a step may read though no LOAD has named them.
  enum class Unasked : uint8_t { kSortableFields, kAnyField };

  Layout& layout() { return plan_.layout; }
  bool is_on_hashes() const { return request_.definition.source == Source::kHash; }

  Slot add_slot(std::string_view name, Origin origin) {
    layout().properties.push_back({std::string(name), origin});
    return layout().properties.size() - 1;
  }

  void end_stage(decltype(Stage::end) end) {
    plan_.stages.push_back({std::exchange(steps_, {}), layout().properties.size(), std::move(end)});
  }

  // The index is quicker to read than the document, and is used wherever it gives the same.
  Load load_of(Slot slot, std::string_view source) const {
    if (source == "__key") return {slot, Load::From::kKey};
    Load load{slot, Load::From::kDocument, std::string(source), Selector(request_.definition, source)};
    const Field* field = load.selector->field();
    if (field == nullptr) return load;
    if (!is_on_hashes()) {
      const json::Path* path = load.selector->json_path();
      const bool shows_one_value =
          request_.form == JsonForm::kFirstMatch || (path != nullptr && path->is_definite());
      if (!field->is_sortable || !shows_one_value) return load;
    }
    const bool is_as_written =
        field->type == FieldType::kNumeric || field->sorts_as_written || !is_on_hashes();
    if (field->has_column() && is_as_written) load.from = Load::From::kIndex;
    return load;
  }

  void load_now(Load load) {
    if (steps_.empty() || !std::holds_alternative<LoadStep>(steps_.back().action))
      steps_.push_back({LoadStep{}});
    std::get<LoadStep>(steps_.back().action).loads.push_back(std::move(load));
  }

  void load_all_pending() {
    for (Load& load : std::exchange(pending_, {})) load_now(std::move(load));
  }

  // The slot of a property that the next step reads.
  std::optional<Slot> use(std::string_view name, Unasked unasked) {
    const std::optional<Slot> slot = layout().find(name);
    if (!slot) return use_field(name, unasked);
    const auto pending =
        std::find_if(pending_.begin(), pending_.end(), [&](const Load& load) { return load.slot == slot; });
    if (pending != pending_.end()) {
      load_now(std::move(*pending));
      pending_.erase(pending);
    }
    return slot;
  }

  std::optional<Slot> use_field(std::string_view name, Unasked unasked) {
    const Field* field = is_grouped_ ? nullptr : request_.definition.find_field(name);
    if (field == nullptr) return std::nullopt;
    const bool is_in_whole_document = layout().whole_document && is_on_hashes();
    if (!field->is_sortable && !is_in_whole_document && unasked != Unasked::kAnyField) return std::nullopt;
    const bool is_from_index = field->is_sortable && !is_in_whole_document;
    const Slot slot = add_slot(name, is_from_index ? Origin::kSortable : Origin::kLoaded);
    Load load = load_of(slot, name);
    if (is_from_index && is_on_hashes() && field->has_column()) load.from = Load::From::kIndex;
    load_now(std::move(load));
    return slot;
  }

  Result<Expression> compile(std::string_view text) {
    expression_bytes_ += text.size();
    if (expression_bytes_ > Expression::kLongestText) {
      return fail("SEARCH_LIMIT_OVER A command's expressions may have at most {} bytes",
                  Expression::kLongestText);
    }
    Expression compiled = RK_TRY(Expression::parse(text));
    std::vector<Slot> slots;
    for (const std::string& name : compiled.properties()) {
      auto slot = use(name, Unasked::kSortableFields);
      if (!slot && name == Expression::kMatchedTerms) {
        slot = add_slot(name, Origin::kHidden);
        steps_.push_back({ApplyStep{RK_TRY(Expression::parse("NULL")), *slot}});
      }
      if (!slot) return not_loaded(name);
      slots.push_back(*slot);
    }
    compiled.read_from(std::move(slots));
    return compiled;
  }

  // A name that is taken keeps its value, unless that is only the index's copy.
  Status add(const LoadClause& clause) {
    if (is_grouped_) return kLoadAfterGroups;
    const std::optional<Slot> taken = layout().find(clause.name);
    if (taken && layout().properties[*taken].origin != Origin::kSortable) return kOk;
    const Slot slot = taken ? *taken : add_slot(clause.name, Origin::kFinal);
    layout().properties[slot].origin = layout().whole_document ? Origin::kFinal : Origin::kLoaded;
    pending_.push_back(load_of(slot, clause.source));
    return kOk;
  }

  Status add(const LoadAllClause& /*clause*/) {
    if (is_grouped_) return kLoadAfterGroups;
    if (layout().whole_document) return kOk;
    layout().whole_document = add_slot("", Origin::kHidden);
    pending_.push_back({*layout().whole_document, Load::From::kWholeDocument});
    return kOk;
  }

  Status add(const ApplyClause& clause) {
    Expression compiled = RK_TRY(compile(clause.expression));
    const std::optional<Slot> taken = layout().find(clause.name);
    const Slot slot = taken ? *taken : add_slot(clause.name, Origin::kFinal);
    layout().properties[slot].origin = Origin::kFinal;
    std::erase_if(pending_, [&](const Load& load) { return load.slot == slot; });
    steps_.push_back({ApplyStep{std::move(compiled), slot}});
    return kOk;
  }

  Status add(const FilterClause& clause) {
    Expression compiled = RK_TRY(compile(clause.expression));
    steps_.push_back({FilterStep{std::move(compiled)}});
    return kOk;
  }

  Status add(const ArrangeClause& clause) {
    SortStep sort{{}, clause.offset, std::min(clause.count.value_or(kDefaultRowCount), request_.most_rows)};
    for (const auto [name, is_descending] : clause.keys) {
      const auto slot = use(name, Unasked::kAnyField);
      if (!slot) return unknown_sort_property(name);
      sort.keys.push_back({*slot, is_descending});
    }
    if (sort.keys.empty() || sort.count == 0) {
      if (clause.count) steps_.push_back({LimitStep{sort.offset, sort.count}});
      return kOk;
    }
    // The documents may change before a cursor gives their rows.
    if (request_.is_for_cursor) load_all_pending();
    end_stage(std::move(sort));
    return kOk;
  }

  Status add(const GroupClause& clause) {
    GroupStep group;
    Layout grouped;
    const auto add_name = [&](std::string_view name) -> Status {
      if (grouped.find(name)) return duplicate_property(name);
      grouped.properties.push_back({std::string(name), Origin::kFinal});
      return kOk;
    };
    for (const std::string_view word : clause.keys) {
      const auto slot = use(without_at(word), Unasked::kAnyField);
      if (!slot) return fail("SEARCH_PROP_NOT_FOUND No such property `{}`", without_at(word));
      group.keys.push_back(*slot);
      RK_TRY(add_name(without_at(word)));
    }
    for (const ReduceClause& reduce : clause.reducers) {
      group.reducers.push_back(RK_TRY(reducer_for(reduce)));
      RK_TRY(add_name(reduce.name));
    }
    end_stage(std::move(group));
    layout() = std::move(grouped);
    pending_.clear();
    is_grouped_ = true;
    return kOk;
  }

  MadeReducer reducer_for(const ReduceClause& clause) {
    const auto find_slot = [this](std::string_view name) -> Result<Slot> {
      const auto slot = use(name, Unasked::kAnyField);
      if (!slot) return not_loaded(name);
      return *slot;
    };
    const auto use_all_slots = [this]() -> const Layout& {
      load_all_pending();
      return layout();
    };
    return make_reducer({clause.function, Args(clause.words), find_slot, use_all_slots});
  }

  const PlanRequest& request_;
  Plan plan_;
  std::vector<RowStep> steps_;  // Of the stage that has not ended.
  std::vector<Load> pending_;   // Those that no step has needed yet.
  size_t expression_bytes_ = 0;
  bool is_grouped_ = false;
};

}  // namespace

void Plan::select_again(const Definition& definition) {
  const auto select = [&](std::vector<Load>& loads) {
    for (Load& load : loads) {
      if (load.selector) load.selector.emplace(definition, load.source);
    }
  };
  for (RowStep& step : stages.back().steps) {
    if (auto* loading = std::get_if<LoadStep>(&step.action)) select(loading->loads);
  }
  select(last_loads);
}

Result<Plan> make_plan(const PlanRequest& request) {
  RK_TRY(check_size(request.clauses));
  return Planner(request).make();
}

}  // namespace rk::search::aggregate
