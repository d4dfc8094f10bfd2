// SLOWLOG: the latest commands that took long.

#include <algorithm>
#include <deque>

#include "features/admin/diagnostics/redaction.hpp"
#include "features/admin/diagnostics/slow_totals.hpp"
#include "features/admin/parts.hpp"
#include "features/connection/client_name.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

struct SlowCommand {
  uint64_t id;
  int64_t unix_seconds;
  int64_t duration_us;
  std::vector<std::string> words;
  std::string client_address;
  std::string client_name;
};

std::vector<std::string> abridged_words(const Call& call) {
  const auto most_words = static_cast<size_t>(*call.config().slowlog_entry_max_argc);
  const auto most_bytes = static_cast<size_t>(*call.config().slowlog_entry_max_string_len);
  const std::vector<std::string_view> words = redacted_words(call);
  const size_t kept = words.size() <= most_words ? words.size() : most_words - 1;
  std::vector<std::string> abridged;
  for (const std::string_view word : std::span(words).first(kept)) {
    abridged.emplace_back(word.substr(0, most_bytes));
    if (word.size() > most_bytes)
      abridged.back() += fmt::format("... ({} more bytes)", word.size() - most_bytes);
  }
  if (kept < words.size()) abridged.push_back(fmt::format("... ({} more arguments)", words.size() - kept));
  return abridged;
}

class Slowlog {
 public:
  explicit Slowlog(Engine& engine)
      : totals_(engine.feature<SlowTotals>()),
        on_timed_(engine.hooks.timed, std::bind_front(&Slowlog::consider, this)),
        on_info_(engine.hooks.info, [this](Info& info) {
          info.add_counter(Info::kStats, "slowlog_commands_count", totals_.all.count);
          info.add(Info::kStats, "slowlog_commands_time_ms_max", totals_.all.longest_ms);
          info.add_counter(Info::kStats, "slowlog_commands_time_ms_sum", totals_.all.sum_ms);
        }) {}

  std::deque<SlowCommand> entries;  // Newest first.

 private:
  void consider(const Call& call, int64_t duration_ns) {
    const int64_t threshold_us = *call.config().slowlog_log_slower_than;
    const int64_t duration_us = duration_ns / 1000;
    if (threshold_us < 0 || duration_us < threshold_us || (call.command().flags & kSkipSlowlog) != 0) return;
    const Session& session = call.session();
    entries.push_front({next_id_++, call.now() / 1000, duration_us, abridged_words(call),
                        session.peer.address, ClientNames::of(session).name});
    while (std::ssize(entries) > *call.config().slowlog_max_len) entries.pop_back();
    totals_.add(call.command(), static_cast<double>(duration_us) / 1000);
  }

  uint64_t next_id_ = 0;
  SlowTotals& totals_;
  Subscription<&Hooks::timed> on_timed_;
  Subscription<&Hooks::info> on_info_;
};

std::deque<SlowCommand>& entries_of(const Call& call) { return call.engine().feature<Slowlog>().entries; }

Status slowlog_get(Call& call) {
  static constexpr Error kBadCount{"ERR count should be greater than or equal to -1"};
  if (call.arg_count() > 3) return too_many_arguments(call);
  const int64_t wanted =
      call.arg_count() == 3 ? RK_TRY(parse_integer_between(call.arg(2), -1, INT64_MAX, kBadCount)) : 10;
  const std::deque<SlowCommand>& entries = entries_of(call);
  const size_t count = wanted == -1 ? entries.size() : std::min<size_t>(wanted, entries.size());
  Reply& reply = call.reply();
  reply.array(count);
  for (size_t i = 0; i < count; ++i) {
    const SlowCommand& entry = entries[i];
    reply.array(6);
    reply.value(entry.id);
    reply.value(entry.unix_seconds);
    reply.value(entry.duration_us);
    reply.values(entry.words);
    reply.bulk(entry.client_address);
    reply.bulk(entry.client_name);
  }
  return kOk;
}

Status slowlog_len(Call& call) { return call.reply().value(entries_of(call).size()); }

Status slowlog_reset(Call& call) {
  entries_of(call).clear();
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"slowlog", nullptr, min_words(2), 0, {}, "", "Keeps the latest commands that took long."},
    {"slowlog|get", slowlog_get, min_words(2), kAdmin | kAnyTime, {},
     "[count]", "Lists the latest slow commands: 10 by default, all for -1.",
     {.tips = "request_policy:all_nodes nondeterministic_output"}},
    {"slowlog|len", slowlog_len, exactly(2), kAdmin | kAnyTime, {}, "",
     "Counts the commands in the slow log.",
     {.tips = "request_policy:all_nodes response_policy:agg_sum nondeterministic_output"}},
    {"slowlog|reset", slowlog_reset, exactly(2), kAdmin | kAnyTime, {},
     "", "Empties the slow log.", {.tips = tips::kEveryNode}},
    {"slowlog|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_slowlog(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<Slowlog>();
}

}  // namespace rk
