// The commands that give figures by key family.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "features/insight/census/census_taker.hpp"
#include "features/insight/doctor.hpp"
#include "types/common/scan_options.hpp"

namespace rk {
namespace insight {
namespace {

using Depth = CensusTaker::Depth;

struct Row {
  std::string_view name;
  const Holdings* holdings;
  Counts counts;
};

Observer& observer_of(const Call& call) { return call.engine().feature<Observer>(); }

Result<const FamilyCensus*> census_for(Call& call, Depth depth) {
  return call.engine().feature<CensusTaker>().get(call, depth);
}

// The families that the client may see and that have anything to show, the largest first.
std::vector<Row> visible_rows(const Call& call, const FamilyCensus& census) {
  const Observer& observer = observer_of(call);
  const Viewer viewer(call);
  std::vector<Row> rows;
  for (KeyFamilies::Id id = 0; id < observer.families.id_limit(); ++id) {
    const Row row{observer.families.name(id), &census.of(observer.families, id),
                  observer.traffic.totals_of(id)};
    const bool is_blank = row.holdings->keys == 0 && row.counts.activity() == 0;
    if (!row.name.empty() && !is_blank && viewer.may_see_family(row.name)) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row.holdings->bytes; });
  return rows;
}

std::string glob_for(std::string_view family) {
  std::string glob;
  for (const char c : family) {
    if (c == '?' || c == '[' || c == ']' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob;
}

Status stats(Call& call) {
  const FamilyCensus* census = RK_TRY(census_for(call, Depth::kFull));
  if (census == nullptr) return kOk;
  const std::vector<Row> rows = visible_rows(call, *census);
  const bool is_estimated = census->is_estimated || observer_of(call).traffic.is_estimated;
  Reply& reply = call.reply();
  reply.array(rows.size());
  for (const auto& [name, holdings, counts] : rows) {
    reply.map(15);
    reply.field("family", name);
    reply.field("pattern", glob_for(name));
    reply.bulk("databases");
    reply.values(holdings->databases);
    reply.field("keys", std::llround(holdings->keys));
    reply.field("bytes", std::llround(holdings->bytes));
    reply.field("plain_bytes", std::llround(holdings->plain_bytes));
    reply.field("hits", counts.hits);
    reply.field("misses", counts.misses());
    reply.field("misses_expired", counts.missed(MissCause::kExpired));
    reply.field("misses_evicted", counts.missed(MissCause::kEvicted));
    reply.field("misses_deleted", counts.missed(MissCause::kDeleted));
    reply.field("misses_never_stored", counts.missed(MissCause::kNeverStored));
    reply.field("writes", counts.writes);
    reply.field("estimated", is_estimated);
    reply.field("age", std::max<int64_t>(call.now() - census->taken_at, 0));
  }
  return kOk;
}

Status curve(Call& call) {
  const std::vector<Curve::Point> points = observer_of(call).sample.curve();
  call.reply().array(points.size());
  for (const auto& [bytes, hit_rate] : points) call.reply().array_of(bytes, std::round(hit_rate * 1e4) / 1e4);
  return kOk;
}

// [INTERVAL seconds] [COUNT intervals]
struct Forecast {
  int64_t interval_s = 60;
  int64_t count = 60;
};

Result<Forecast> parse_forecast(Args args) {
  static constexpr Error kBadInterval{"ERR INTERVAL must be a whole number of seconds from 1 to 31536000"};
  static constexpr Error kBadCount{"ERR COUNT must be from 1 to 120"};
  Forecast forecast;
  while (args.more()) {
    if (args.take("INTERVAL", 1)) {
      forecast.interval_s = RK_TRY(parse_integer_between(args.next(), 1, 31'536'000, kBadInterval));
    } else if (args.take("COUNT", 1)) {
      forecast.count = RK_TRY(parse_integer_between(args.next(), 1, 120, kBadCount));
    } else {
      return err::kSyntax;
    }
  }
  return forecast;
}

Status expiries(Call& call) {
  const Forecast forecast = RK_TRY(parse_forecast(Args(call.args_from(1))));
  const FamilyCensus* census = RK_TRY(census_for(call, Depth::kQuick));
  if (census == nullptr) return kOk;
  std::vector<Row> rows = visible_rows(call, *census);
  std::erase_if(rows, [](const Row& row) { return row.holdings->deadlines.key_count() == 0; });
  Reply& reply = call.reply();
  reply.array(rows.size());
  for (const Row& row : rows) {
    const Deadlines& deadlines = row.holdings->deadlines;
    const auto due_within = [&](int64_t intervals) {
      const int64_t ms = call.now() - census->taken_at + intervals * forecast.interval_s * 1000;
      return std::llround(deadlines.keys_due_before(static_cast<double>(ms)));
    };
    reply.map(4);
    reply.field("family", row.name);
    reply.bulk("due");
    reply.array(forecast.count);
    int64_t so_far = due_within(0);
    for (int64_t i = 1; i <= forecast.count; ++i) {
      const int64_t earlier = std::exchange(so_far, due_within(i));
      reply.integer(so_far - earlier);
    }
    reply.field("later", std::llround(deadlines.key_count()) - so_far);
    reply.field("estimated", census->is_estimated || deadlines.weight() > 1);
  }
  return kOk;
}

Ok reply_with_sentences(Reply& reply, const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings)
    text += fmt::format("{}{} {}\n", text.empty() ? "" : "\n", finding.problem, finding.advice);
  return reply.verbatim(findings.empty() ? "Nothing is wrong.\n" : text);
}

Status doctor(Call& call) {
  Args args(call.args_from(1));
  const bool is_for_program = args.take("FINDINGS");
  if (args.more()) return err::kSyntax;
  const FamilyCensus* census = RK_TRY(census_for(call, Depth::kQuick));
  if (census == nullptr) return kOk;
  const std::vector<Finding> findings = diagnose(call.engine(), *census, Viewer(call));
  Reply& reply = call.reply();
  if (!is_for_program) return reply_with_sentences(reply, findings);
  reply.array(findings.size());
  for (const Finding& finding : findings) {
    reply.map(6);
    reply.field("kind", finding.kind);
    reply.field("family", finding.family);
    reply.field("key", finding.key);
    reply.field("database", finding.db);
    reply.field("problem", finding.problem);
    reply.field("advice", finding.advice);
  }
  return kOk;
}

Status scan(Call& call) {
  const std::string_view family = call.arg(1);
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(2)));
  const ScanOptions options = RK_TRY(parse_scan_options(Args(call.args_from(3)), std::nullopt));
  if (options.type) return err::kSyntax;
  const KeyFamilies& families = observer_of(call).families;
  const Viewer viewer(call);
  const Keyspace& keyspace = call.keyspace();
  return reply_with_page(call.reply(), [&](FunctionRef<void(std::string_view)> add) -> Cursor {
    if (!viewer.may_see_family(family)) return 0;
    return keyspace.scan(call.db(), cursor, options.count, [&](const Entry& entry) {
      const std::string_view key = entry.key();
      if (families.name(families.find(key)) != family || keyspace.has_expired(entry)) return;
      if (options.matches(key) && viewer.may_see_key(call.db(), key)) add(key);
    });
  });
}

constexpr Group kInsightGroup{
    .name = "insight", .title = "Looking inside the cache", .category = "dangerous"};
constexpr Command::Extras kShardReport{.tips = tips::kShardReport};

// clang-format off
constexpr Command kCommands[] = {
    {"cache.stats", stats, exactly(1), kWhileStale, {},
     "", "Gives each key family's keys, bytes, hits and misses by cause.", kShardReport},
    {"cache.curve", curve, exactly(1), kWhileStale, {},
     "", "Estimates the hit rate with a quarter to four times the memory.", kShardReport},
    {"cache.expiries", expiries, min_words(1), kWhileStale, {},
     "[INTERVAL seconds] [COUNT intervals]", "Says how many keys of each family fall due in each coming interval.",
     kShardReport},
    {"cache.doctor", doctor, min_words(1), kWhileStale, {},
     "[FINDINGS]", "Says what is wrong with the cache, which families are at fault, and what to do.", kShardReport},
    {"cache.scan", scan, min_words(3), 0, {},
     "family cursor [MATCH pattern] [COUNT count]", "Lists the keys of one family, a page at a time.",
     {.tips = tips::kVaries}},
};
// clang-format on

void install(Engine& engine) {
  engine.commands.add(kInsightGroup, kCommands);
  engine.feature<CensusTaker>();
}

}  // namespace
}  // namespace insight

void install_insight(Engine& engine) { insight::install(engine); }

}  // namespace rk
