// LATENCY: spikes over `latency-monitor-threshold`, by event, and each command's histogram.

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "features/admin/command_info/command_info.hpp"
#include "features/admin/parts.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

struct Spike {
  int64_t unix_seconds;
  int64_t ms;
};

struct History {
  std::deque<Spike> spikes;  // Oldest first, and at most one for each second.
  int64_t worst_ever_ms = 0;
};

using Histories = std::map<std::string, History, std::less<>>;

class LatencyMonitor {
 public:
  explicit LatencyMonitor(Engine& engine)
      : engine_(engine),
        on_timed_(
            engine.hooks.timed,
            [this](const Call& call, int64_t duration_ns) {
              record((call.command().flags & kFast) != 0 ? "fast-command" : "command", duration_ns);
            },
            Initially::kStopped),
        on_stall_(engine.hooks.stalled, std::bind_front(&LatencyMonitor::record, this), Initially::kStopped) {
    engine.config.latency_monitor_threshold.on_change([this] { listen(); });
    listen();
  }

  Histories by_event;

 private:
  int64_t threshold_ms() const { return *engine_.config.latency_monitor_threshold; }

  void listen() {
    on_timed_.listen(threshold_ms() > 0);
    on_stall_.listen(threshold_ms() > 0);
  }

  void record(std::string_view event, int64_t duration_ns) {
    constexpr size_t kSpikesKept = 160;
    const int64_t ms = duration_ns / 1'000'000;
    if (ms < threshold_ms()) return;
    const int64_t now_seconds = engine_.clock.unix_us() / 1'000'000;
    auto& [spikes, worst_ever_ms] = by_event[std::string(event)];
    if (spikes.empty() || spikes.back().unix_seconds != now_seconds) spikes.push_back({now_seconds, 0});
    if (spikes.size() > kSpikesKept) spikes.pop_front();
    spikes.back().ms = std::max(spikes.back().ms, ms);
    worst_ever_ms = std::max(worst_ever_ms, ms);
  }

  Engine& engine_;
  Subscription<&Hooks::timed> on_timed_;
  Subscription<&Hooks::stalled> on_stall_;
};

Histories& histories_of(const Call& call) { return call.engine().feature<LatencyMonitor>().by_event; }

Status latency_latest(Call& call) {
  call.reply().array(histories_of(call).size());
  for (const auto& [event, history] : histories_of(call)) {
    const Spike& latest = history.spikes.back();
    call.reply().array_of(event, latest.unix_seconds, latest.ms, history.worst_ever_ms);
  }
  return kOk;
}

Status latency_history(Call& call) {
  const auto found = histories_of(call).find(call.arg(2));
  if (found == histories_of(call).end()) return call.reply().array(0);
  call.reply().array(found->second.spikes.size());
  for (const Spike& spike : found->second.spikes) call.reply().array_of(spike.unix_seconds, spike.ms);
  return kOk;
}

Status latency_reset(Call& call) {
  const Argv events = call.args_from(2);
  return call.reply().value(std::erase_if(histories_of(call), [events](const auto& named) {
    return events.empty() || std::ranges::find(events, named.first) != events.end();
  }));
}

Status latency_graph(Call& call) {
  constexpr int64_t kLongestBar = 60;
  const auto found = histories_of(call).find(call.arg(2));
  if (found == histories_of(call).end()) return fail("ERR No samples available for event '{}'", call.arg(2));
  const History& history = found->second;
  const auto [low, high] = std::ranges::minmax(history.spikes, {}, &Spike::ms);
  std::string graph = fmt::format("{} - high {} ms, low {} ms (all time high {} ms)\n", call.arg(2), high.ms,
                                  low.ms, history.worst_ever_ms);
  for (const Spike& spike : history.spikes) {
    graph += fmt::format("{:>6} s ago {} {} ms\n", call.now() / 1000 - spike.unix_seconds,
                         std::string(1 + spike.ms * (kLongestBar - 1) / high.ms, '#'), spike.ms);
  }
  return call.reply().verbatim(graph);
}

std::string_view advice_on(std::string_view event) {
  if (event == "command") return "SLOWLOG GET names the commands.";
  if (event == "fast-command") return "These commands do little work, so look for swapping or a busy CPU.";
  if (event.starts_with("aof")) return "The disk is slow; see appendfsync.";
  return "";
}

Status latency_doctor(Call& call) {
  const int64_t threshold_ms = *call.config().latency_monitor_threshold;
  std::string report;
  for (const auto& [event, history] : histories_of(call)) {
    int64_t total_ms = 0;
    for (const Spike& spike : history.spikes) total_ms += spike.ms;
    report += fmt::format("{}: {} latency spikes, averaging {} ms; the worst ever took {} ms. {}\n", event,
                          history.spikes.size(), total_ms / std::ssize(history.spikes), history.worst_ever_ms,
                          advice_on(event));
  }
  if (threshold_ms == 0) {
    report += "Latency monitoring is off. CONFIG SET latency-monitor-threshold <milliseconds> turns it on.\n";
  } else if (report.empty()) {
    report = fmt::format("Nothing has taken {} ms or more.\n", threshold_ms);
  }
  return call.reply().verbatim(report);
}

// Running totals at each doubling from 1,024 ns, where they rise.
void write_histogram(Reply& reply, const CommandStats::Histogram& histogram) {
  reply.map(2);
  reply.field("calls", std::accumulate(histogram.begin(), histogram.end(), uint64_t{0}));
  reply.bulk("histogram_usec");
  const Reply::Open bounds = reply.open();
  size_t bound_count = 0;
  uint64_t total = 0;
  size_t bucket = 0;
  for (int64_t bound_ns = 1024; bucket < histogram.size(); bound_ns *= 2) {
    const uint64_t before = total;
    while (bucket < histogram.size() && CommandStats::longest_ns_in(bucket) < bound_ns)
      total += histogram[bucket++];
    if (total == before) continue;
    reply.integer((bound_ns + bound_ns / 128) / 1000);  // Redis's labels, which dashboards go by: 16, 33, 66.
    reply.value(total);
    ++bound_count;
  }
  reply.close(bounds, bound_count, Reply::Shape::kMap);
}

Status latency_histogram(Call& call) {
  CommandTable& table = call.engine().commands;
  std::vector<const CommandEntry*> commands;
  if (call.arg_count() == 2) {
    for (const CommandEntry& command : table.all()) commands.push_back(&command);
  }
  for (const std::string_view name : call.args_from(2)) {
    const CommandEntry* command = find_offered(table, name);
    if (command == nullptr) continue;
    commands.push_back(command);
    commands.insert(commands.end(), command->subcommands.begin(), command->subcommands.end());
  }
  std::erase_if(commands, [](const CommandEntry* command) { return command->stats.histogram == nullptr; });
  call.reply().map(commands.size());
  for (const CommandEntry* command : commands) {
    call.reply().bulk(command->name);
    write_histogram(call.reply(), *command->stats.histogram);
  }
  return kOk;
}

constexpr Command::Extras kReport{
    .tips = "nondeterministic_output request_policy:all_nodes response_policy:special"};

// clang-format off
constexpr Command kCommands[] = {
    {"latency", nullptr, min_words(2), 0, {}, "", "Reports what has held the server up."},
    {"latency|latest", latency_latest, exactly(2), kOperatorOnly, {},
     "", "Gives each event's latest and worst spike.", kReport},
    {"latency|history", latency_history, exactly(3), kOperatorOnly, {},
     "event", "Gives an event's spikes.", kReport},
    {"latency|graph", latency_graph, exactly(3), kOperatorOnly, {}, "event", "Draws an event's spikes.", kReport},
    {"latency|doctor", latency_doctor, exactly(2), kOperatorOnly, {}, "",
     "Describes the recorded latency spikes in words.", kReport},
    {"latency|histogram", latency_histogram, min_words(2), kOperatorOnly, {},
     "[command [command ...]]", "Gives a histogram of each command's run times.", kReport},
    {"latency|reset", latency_reset, min_words(2), kOperatorOnly, {},
     "[event [event ...]]", "Forgets the spikes of these events, or of all.",
     {.tips = "request_policy:all_nodes response_policy:agg_sum"}},
    {"latency|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_latency(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<LatencyMonitor>();
}

}  // namespace rk
