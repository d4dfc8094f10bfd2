#include "features/search/aggregate/commands.hpp"

#include "features/search/access.hpp"
#include "features/search/aggregate/cursors.hpp"
#include "features/search/aggregate/first_rows.hpp"
#include "features/search/aggregate/replies.hpp"
#include "features/search/aggregate/shortcut.hpp"
#include "features/search/group.hpp"

namespace rk::search {
namespace aggregate {
namespace {

constexpr Error kBadCursorId{"Bad cursor ID"};
constexpr Error kNoCursorToDelete{"Cursor does not exist"};
constexpr Error kProfiledCursor{"SEARCH_QUERY_BAD FT.PROFILE does not support cursor"};

Result<Pipeline> make_pipeline(const Request& request, FirstRows rows, const Run& run) {
  Plan plan = RK_TRY(make_plan({run.loader.index().definition(), request.clauses, std::move(rows.names),
                                request.form, request.most_rows, request.cursor.has_value()}));
  plan.counts_all = request.counting == Counting::kAll;
  return Pipeline(std::move(plan), std::move(rows.table));
}

// Gives whether the cursor has more. If it has, the caller ends the reply with its ID, and otherwise with
// zero.
Result<bool> reply_next_batch(Call& call, Cursor& cursor, Run& run) {
  Batch batch = cursor.pipeline.next_batch(run, cursor.options.batch_size);
  const bool has_more = !batch.is_last;
  BatchWriter writer(call, run, cursor.pipeline.plan(), std::move(batch));
  RK_TRY(writer.refusal());
  call.reply().array(2);
  writer.write_aggregation();
  if (has_more) cursor.pipeline.pause(*cursor.index);
  return has_more;
}

Status open_cursor(Call& call, const Request& request, const Query& query, Run& run) {
  Pipeline pipeline = RK_TRY(make_pipeline(request, RK_TRY(find_first_rows(request, query, run)), run));
  // Later batches could not show that rows are missing.
  if (run.budget.time_limit().was_exceeded()) return kOutOfTime;
  RK_TRY(pipeline.run_early_stages(run));
  size_t bytes = pipeline.bytes();
  for (const std::string_view word : call.argv()) bytes += word.size();
  Cursor cursor{&run.loader.index(), std::move(pipeline),        *request.cursor,
                request.form,        request.options.timeout_ms, bytes};
  Cursors& cursors = call.engine().feature<Cursors>();
  RK_TRY(cursors.check_room(*cursor.index, bytes));
  const bool has_more = RK_TRY(reply_next_batch(call, cursor, run));
  return call.reply().integer(has_more ? cursors.add(std::move(cursor)) : 0);
}

// If the shortcut turns out to give too few rows, it starts again without one.
Status reply_at_once(Call& call, const Request& request, const Query& query, Run& run,
                     const Shortcut& shortcut) {
  FirstRows rows = RK_TRY(
      find_first_rows(request, shortcut.narrowed ? *shortcut.narrowed : query, run, shortcut.most_matches));
  const size_t match_count = rows.table.size();
  if (match_count < shortcut.least_matches) return reply_at_once(call, request, query, run, {});
  Pipeline pipeline = RK_TRY(make_pipeline(request, std::move(rows), run));
  pipeline.count_as_taken(shortcut.total ? *shortcut.total - match_count : 0);
  Batch batch = RK_TRY(run_to_end(pipeline, run, request.most_rows));
  if (match_count == shortcut.most_matches && !pipeline.has_had_enough() && !batch.trouble.is(kOutOfTime)) {
    return reply_at_once(call, request, query, run, {});
  }
  BatchWriter writer(call, run, pipeline.plan(), std::move(batch));
  RK_TRY(writer.refusal());
  writer.allow_stopping();
  writer.write_aggregation();
  return kOk;
}

Status ft_aggregate(Call& call) { return run_aggregate(call, call.arg(1), Args(call.args_from(2)), nullptr); }

// The rows have Redis's arities, which let too few words through.
Status check_has_id(const Call& call) {
  if (call.arg_count() >= 4) return kOk;
  return fail("ERR wrong number of arguments for 'FT.CURSOR|{}' command", uppercase(call.arg(1)));
}

// FT.CURSOR READ index id [COUNT count]
Status cursor_read(Call& call) {
  RK_TRY(check_has_id(call));
  const int64_t id = RK_TRY(parse_integer(call.arg(3), kBadCursorId));
  std::optional<int64_t> count;
  if (call.arg_count() > 5) {
    if (!equals_ignoring_case(call.arg(4), "COUNT")) return fail("Unknown argument `{}`", call.arg(4));
    count = to_integer(call.arg(5));
    if (!count) return fail("Bad value for COUNT: `{}`", call.arg(5));
  }
  const Index* index = RK_TRY(open_index(call, call.arg(2)));
  if (index == nullptr) return kOk;
  Cursors& cursors = call.engine().feature<Cursors>();
  Cursor* cursor = cursors.find(*index, id);
  if (cursor == nullptr) return fail("Cursor not found, id: {}", id);

  // The count holds for later reads too, and a negative one means all.
  if (count.value_or(0) != 0) cursor->options.batch_size = static_cast<size_t>(*count);
  cursor->pipeline.resume(*index);
  Run run{Loader(*index, cursor->form), Budget(call.engine().clock, cursor->timeout_ms)};
  Result<bool> has_more = reply_next_batch(call, *cursor, run);
  if (has_more.ok() && *has_more) return call.reply().integer(id);
  cursors.remove(id);
  return has_more.ok() ? call.reply().integer(0) : has_more.status();
}

Status cursor_del(Call& call) {
  RK_TRY(check_has_id(call));
  const int64_t id = RK_TRY(parse_integer(call.arg(3), kBadCursorId));
  const Index& index = *RK_TRY(find_index(call, call.arg(2)))->index;
  Cursors& cursors = call.engine().feature<Cursors>();
  if (cursors.find(index, id) == nullptr) return kNoCursorToDelete;
  cursors.remove(id);
  return call.reply().ok();
}

// Timers remove idle cursors, so none is ever waiting for this.
Status cursor_gc(Call& call) {
  RK_TRY(check_has_id(call));
  RK_TRY(find_index(call, call.arg(2)));
  return call.reply().integer(0);
}

constexpr std::string_view kOnCursorsNode = "request_policy:special";

// clang-format off
constexpr Command kCommands[] = {
    {"ft.aggregate", ft_aggregate, min_words(3), kRead, {},
     "index query [VERBATIM] [SCORER scorer] [ADDSCORES] [WITHCOUNT] [LOAD count field [field ...]] "
     "[GROUPBY count property [property ...] [REDUCE function count [word [word ...]] [AS name]]] "
     "[SORTBY count property [ASC | DESC] [MAX most]] [APPLY expression AS name] [FILTER expression] "
     "[LIMIT offset count] [WITHCURSOR [COUNT batch] [MAXIDLE milliseconds]] [TIMEOUT milliseconds] "
     "[PARAMS count name value [name value ...]] [DIALECT dialect]",
     "Groups, computes, filters and sorts the documents that match a query."},
    {"ft.cursor", nullptr, min_words(2), kRead, {}, "", "Reads an aggregation in batches."},
    {"ft.cursor|read", cursor_read, min_words(3), kRead, {}, "index cursor [COUNT batch]",
     "Gives a cursor's next rows.", {.tips = kOnCursorsNode}},
    {"ft.cursor|del", cursor_del, min_words(3), kRead, {}, "index cursor",
     "Ends a cursor.", {.tips = kOnCursorsNode}},
    {"ft.cursor|gc", cursor_gc, min_words(2), kRead, {}, "index cursor",
     "Gives 0, since idle cursors end by themselves."},
    {"ft.cursor|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace
}  // namespace aggregate

Status run_aggregate(Call& call, std::string_view index_name, Args query_and_options, Profile* profile) {
  using namespace aggregate;
  const Index* index = RK_TRY(open_index(call, index_name));
  if (index == nullptr) return kOk;
  const Request request = RK_TRY(parse_request(call, index->definition(), query_and_options));
  if (request.cursor && profile != nullptr) return kProfiledCursor;
  const Query query = RK_TRY(parse_query(index->definition(), request.query, request.options));

  Run run{Loader(*index, request.form), Budget(call.engine().clock, request.options.timeout_ms), profile};
  if (request.cursor) return open_cursor(call, request, query, run);
  return reply_at_once(call, request, query, run,
                       profile == nullptr ? find_shortcut(*index, request, query) : Shortcut());
}

void add_aggregate_commands(Engine& engine) { engine.commands.add(kSearchGroup, aggregate::kCommands); }

}  // namespace rk::search
