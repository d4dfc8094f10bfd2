// COLLECT <FIELDS count property ... | FIELDS *> [SORTBY count property [ASC | DESC] ...] [LIMIT offset
// count] gives a group's rows as an array of maps.
#include <algorithm>

#include "features/search/aggregate/steps/reducer.hpp"
#include "features/search/aggregate/steps/sorter.hpp"

namespace rk::search::aggregate {
namespace {

constexpr Error kFieldsMustLead{
    "SEARCH_PARSE_ARGS Bad arguments for COLLECT: FIELDS: Required positional argument missing or out of "
    "order"};
constexpr Error kNoFields{"SEARCH_LIMIT_OVER FIELDS count must be at least 1"};
constexpr Error kNothingToCollect{"SEARCH_PARSE_ARGS LIMIT count must be a positive integer"};

// Each group has whole rows of only the slots that are shown or sorted by.
class Collect : public ReducerOf<std::vector<Row>> {
 public:
  Status parse(ReducerRequest& request) {
    Args& args = request.args;
    if (!args.take("FIELDS")) return kFieldsMustLead;
    RK_TRY(parse_fields(request));
    while (args.more()) {
      if (args.take("SORTBY")) {
        for (const auto [name, is_descending] :
             RK_TRY(parse_sort_keys(RK_TRY(take_list_for("SORTBY", args))))) {
          keys_.push_back({sources_.size(), is_descending});
          sources_.push_back(RK_TRY(request.find_slot(name)));
        }
      } else if (args.take("LIMIT")) {
        offset_ = RK_TRY(take_integer_for("LIMIT", args));
        count_ = RK_TRY(take_integer_for("LIMIT", args));
        if (count_ == 0) return kNothingToCollect;
      } else {
        return fail("SEARCH_PARSE_ARGS Bad arguments for COLLECT: {}: Unknown argument", args.next());
      }
    }
    return kOk;
  }

 private:
  Status parse_fields(ReducerRequest& request) {
    if (request.args.take("*")) {
      layout_ = request.use_all_slots();
      for (Slot slot = 0; slot < layout_.properties.size(); ++slot) sources_.push_back(slot);
      return kOk;
    }
    for (const std::string_view word : RK_TRY(take_list_for("FIELDS", request.args))) {
      if (layout_.find(without_at(word))) continue;
      sources_.push_back(RK_TRY(request.find_slot(without_at(word))));
      layout_.properties.push_back({std::string(without_at(word)), Property::Origin::kFinal});
    }
    if (sources_.empty()) return kNoFields;
    return kOk;
  }

  size_t end() const { return offset_ + count_.value_or(keys_.empty() ? UINT32_MAX : kDefaultRowCount); }

  void add(size_t group, Row row, Arena& arena) override {
    if (keys_.empty() && states_[group].size() == end()) return;
    const std::span<Value> kept = arena.allocate<Value>(sources_.size());
    for (size_t i = 0; i < kept.size(); ++i) kept[i] = row[sources_[i]].kept_in(arena);
    states_[group].emplace_back(kept);
  }

  Value finish(size_t group, Arena& arena) override {
    std::vector<Row>& rows = states_[group];
    std::stable_sort(rows.begin(), rows.end(), [this](Row a, Row b) { return order_by(keys_, a, b) < 0; });
    rows.resize(std::min(rows.size(), end()));
    const std::span<Value> maps = arena.allocate<Value>(rows.size() - std::min(offset_, rows.size()));
    std::vector<Value> fields;
    for (size_t i = 0; i < maps.size(); ++i) {
      layout_.list_fields(rows[offset_ + i], fields);
      maps[i] = Value::of(Value::Kind::kMap, fields).kept_in(arena);
    }
    return Value::of(Value::Kind::kArray, maps);
  }

  std::vector<Slot> sources_;
  Layout layout_;  // Of the first of those.
  std::vector<SortKey> keys_;
  size_t offset_ = 0;
  std::optional<size_t> count_;
};

}  // namespace

MadeReducer make_collect(ReducerRequest& request) {
  auto collect = std::make_unique<Collect>();
  RK_TRY(collect->parse(request));
  return collect;
}

}  // namespace rk::search::aggregate
