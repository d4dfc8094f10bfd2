#include "features/search/hybrid/commands.hpp"

#include <algorithm>

#include "features/search/access.hpp"
#include "features/search/aggregate/replies.hpp"
#include "features/search/arguments.hpp"
#include "features/search/group.hpp"
#include "features/search/hybrid/fusion.hpp"
#include "features/search/query/profile.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::search {
namespace hybrid {
namespace {

using expression::Value;

// A property that each row starts with.
struct Given {
  enum class Of : uint8_t { kTextScore, kVectorScore, kScore, kKey };

  std::string_view name;
  Of content;
};

// Without LOAD a row has its key and its score. With it, they must be asked for.
Result<std::vector<Given>> given_properties(const Definition& definition, const Request& request) {
  const auto& clauses = request.clauses.list;
  const bool has_load = std::holds_alternative<aggregate::LoadClause>(clauses[0]) ||
                        std::holds_alternative<aggregate::LoadAllClause>(clauses[0]);
  const bool loads_score = std::any_of(clauses.begin(), clauses.end(), [](const aggregate::Clause& clause) {
    const auto* load = std::get_if<aggregate::LoadClause>(&clause);
    return load != nullptr && load->name == "__score";
  });
  std::vector<Given> given;
  if (request.text_score_name) given.push_back({*request.text_score_name, Given::Of::kTextScore});
  if (!has_load) given.push_back({"__key", Given::Of::kKey});
  if (!request.fusion.score_name && (!has_load || loads_score))
    given.push_back({"__score", Given::Of::kScore});
  if (request.vectors.score_name) given.push_back({*request.vectors.score_name, Given::Of::kVectorScore});
  if (request.fusion.score_name) given.push_back({*request.fusion.score_name, Given::Of::kScore});
  for (auto each = given.begin(); each != given.end(); ++each) {
    if (each->content != Given::Of::kKey && definition.find_field(each->name) != nullptr) {
      return property_in_schema(each->name);
    }
    if (std::any_of(given.begin(), each, [&](const Given& earlier) { return earlier.name == each->name; })) {
      return duplicate_property(each->name);
    }
  }
  return given;
}

Value content_of(const Index& index, const FusedHit& hit, Given::Of content) {
  if (content == Given::Of::kKey) return Value::of(index.documents().key(hit.doc));
  if (content == Given::Of::kScore) return Value::of(hit.score);
  const std::optional<double> score = content == Given::Of::kTextScore ? hit.text_score : hit.vector_score;
  return score ? Value::of(*score) : Value();
}

Result<aggregate::Pipeline> make_fused_pipeline(const Request& request, aggregate::Run& run) {
  const Index& index = run.loader.index();
  const std::vector<Given> given = RK_TRY(given_properties(index.definition(), request));
  aggregate::PlanRequest wanted{index.definition(), request.clauses, {}, run.loader.form(), SIZE_MAX};
  for (const Given& property : given) wanted.given.emplace_back(property.name);
  aggregate::Plan plan = RK_TRY(make_plan(wanted));
  plan.counts_all = true;

  aggregate::Table rows{.width = given.size()};
  const FusedMatches matches = RK_TRY(find_fused(index, request, run.budget.time_limit(), run.profile));
  run.has_too_many_expansions = matches.has_too_many_expansions;
  for (const FusedHit& hit : matches.hits) {
    rows.docs.push_back(hit.doc);
    for (const Given& property : given) rows.cells.push_back(content_of(index, hit, property.content));
  }
  if (run.profile != nullptr) run.profile->add_step("Hybrid Merger", rows.size());
  return aggregate::Pipeline(std::move(plan), std::move(rows));
}

Status ft_hybrid(Call& call) { return run_hybrid(call, call.arg(1), Args(call.args_from(2)), nullptr); }

// clang-format off
constexpr Command kCommands[] = {
    {"ft.hybrid", ft_hybrid, min_words(4), kRead, {},
     "index SEARCH query [SCORER scorer] [YIELD_SCORE_AS name] VSIM field vector "
     "[KNN count K k [EF_RUNTIME ef] | RANGE count RADIUS radius [EPSILON epsilon]] [FILTER query] "
     "[YIELD_SCORE_AS name] [COMBINE <RRF | LINEAR> count name value [name value ...]] "
     "[LOAD count field [field ...]] [GROUPBY count property [property ...]] [APPLY expression AS name] "
     "[SORTBY count property [ASC | DESC] | NOSORT] [LIMIT offset count] [TIMEOUT milliseconds] "
     "PARAMS count name value [name value ...]",
     "Ranks documents by a text query and a vector together."},
};
// clang-format on

}  // namespace
}  // namespace hybrid

Status run_hybrid(Call& call, std::string_view index_name, Args searches_and_options, Profile* profile) {
  const Clock& clock = call.engine().clock;
  const int64_t started_ns = clock.steady_ns();
  const Index* index = RK_TRY(open_index(call, index_name));
  if (index == nullptr) return kOk;
  const hybrid::Request request =
      RK_TRY(hybrid::parse_request(call.config(), index->definition(), searches_and_options));
  const JsonForm form =
      RK_TRY(json_form(call.reply(), index->definition(), request.options.dialect, request.format));

  aggregate::Run run{{*index, form}, {clock, request.options.timeout_ms}, profile};
  aggregate::Pipeline pipeline = RK_TRY(hybrid::make_fused_pipeline(request, run));
  aggregate::Batch batch = RK_TRY(run_to_end(pipeline, run, SIZE_MAX));
  if (!batch.trouble.ok() && !batch.trouble.is(kOutOfTime)) return batch.trouble;
  aggregate::BatchWriter writer(call, run, pipeline.plan(), std::move(batch));
  RK_TRY(writer.refusal());
  writer.allow_stopping();
  writer.write_hybrid(started_ns);
  return kOk;
}

void add_hybrid_commands(Engine& engine) { engine.commands.add(kSearchGroup, hybrid::kCommands); }

}  // namespace rk::search
