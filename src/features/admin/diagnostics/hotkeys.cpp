// HOTKEYS: which keys take the most CPU time and network bytes. A command's cost is shared evenly among its
// keys; a script's goes to the keys that it declares.

#include <sys/resource.h>

#include "features/admin/diagnostics/heavy_keys.hpp"
#include "features/admin/parts.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

struct SurveyOptions {
  bool by_cpu = false;
  bool by_network = false;
  int64_t key_count = 10;
  int64_t duration_seconds = 0;  // Zero means until HOTKEYS STOP.
  int64_t sample_ratio = 1;
};

// The process's running totals at one moment.
struct Reading {
  explicit Reading(const Engine& engine) : at(engine.now()) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    user_ms = usage.ru_utime.tv_sec * 1000 + usage.ru_utime.tv_usec / 1000;
    system_ms = usage.ru_stime.tv_sec * 1000 + usage.ru_stime.tv_usec / 1000;
  }

  UnixMs at;
  int64_t user_ms;
  int64_t system_ms;
};

uint64_t request_bytes(Argv words) {
  const auto header_bytes = [](size_t count) { return NumberText(count).view().size() + 3; };
  uint64_t bytes = header_bytes(words.size());
  for (const std::string_view word : words) bytes += header_bytes(word.size()) + word.size() + 2;
  return bytes;
}

uint64_t reply_bytes_so_far(const Session& session) { return session.bytes_out + session.output.size(); }

// Each cost is counted once: a transaction's through its commands, and a script's as a whole.
bool is_counted(const Call& call) {
  return call.origin() != Origin::kScript && (call.command().flags & kRunsQueue) == 0;
}

void write_top(Reply& reply, std::string_view name, const HeavyKeys& keys, size_t count, uint64_t unit) {
  const auto top = keys.top(count);
  reply.bulk(name);
  reply.array(2 * top.size());
  for (const auto& [key, weight] : top) reply.field(key, weight / unit);
}

// One round of tracking, from HOTKEYS START until HOTKEYS RESET or the next start.
class Survey {
 public:
  Survey(Engine& engine, const SurveyOptions& options)
      : engine_(engine),
        options_(options),
        start_(engine),
        timer_(engine.scheduler, [this] { stop(); }),
        before_run_(engine.hooks.before_run,
                    [this](const Call& call) {
                      if (is_counted(call)) reply_start_ = reply_bytes_so_far(call.session());
                    }),
        on_timed_(engine.hooks.timed, std::bind_front(&Survey::count, this)),
        on_info_(engine.hooks.info,
                 [this](Info& info) { info.add(Info::kHotkeys, "hotkeys-tracking-active", active()); }) {
    ++engine.precise_timing_requests;
    if (options.duration_seconds > 0) timer_.start(options.duration_seconds * 1000);
  }

  bool active() const { return !end_; }

  void stop() {
    end_.emplace(engine_);
    --engine_.precise_timing_requests;
    timer_.cancel();
    before_run_.stop();
    on_timed_.stop();
  }

  void report(Reply& reply) const {
    const Reading end = end_.value_or(Reading(engine_));
    reply.array(1);
    reply.map(7 + (options_.by_cpu ? 3 : 0) + (options_.by_network ? 2 : 0));
    reply.field("tracking-active", active() ? 1 : 0);
    reply.field("sample-ratio", options_.sample_ratio);
    reply.bulk("selected-slots");
    reply.array(1);
    reply.array_of(0, 16383);
    reply.field("all-commands-all-slots-us", all_commands_ns_ / 1000);
    reply.field("net-bytes-all-commands-all-slots", all_commands_bytes_);
    reply.field("collection-start-time-unix-ms", start_.at);
    reply.field("collection-duration-ms", end.at - start_.at);
    if (options_.by_cpu) {
      reply.field("total-cpu-time-user-ms", end.user_ms - start_.user_ms);
      reply.field("total-cpu-time-sys-ms", end.system_ms - start_.system_ms);
    }
    if (options_.by_network) reply.field("total-net-bytes", sampled_bytes_);
    if (options_.by_cpu) write_top(reply, "by-cpu-time-us", by_ns_, options_.key_count, 1000);
    if (options_.by_network) write_top(reply, "by-net-bytes", by_bytes_, options_.key_count, 1);
  }

 private:
  void count(const Call& call, int64_t duration_ns) {
    if (!is_counted(call)) return;
    const memory::ScratchScope scratch(keys_);
    call.command().for_each_key(call.argv(), [&](size_t index, uint16_t use) {
      if ((use & use::kNotKey) == 0) keys_.push_back(call.arg(index));
    });
    if (keys_.empty()) return;
    const uint64_t reply_end = reply_bytes_so_far(call.session());
    const uint64_t bytes = request_bytes(call.argv()) + reply_end - std::min(reply_start_, reply_end);
    all_commands_ns_ += duration_ns;
    all_commands_bytes_ += bytes;
    if (random_below(options_.sample_ratio) != 0) return;
    sampled_bytes_ += bytes;
    for (const std::string_view key : keys_) {
      if (options_.by_cpu) by_ns_.add(key, duration_ns / keys_.size());
      if (options_.by_network) by_bytes_.add(key, bytes / keys_.size());
    }
  }

  Engine& engine_;
  SurveyOptions options_;
  Reading start_;
  std::optional<Reading> end_;
  HeavyKeys by_ns_;
  HeavyKeys by_bytes_;
  int64_t all_commands_ns_ = 0;
  uint64_t all_commands_bytes_ = 0;
  uint64_t sampled_bytes_ = 0;
  uint64_t reply_start_ = 0;
  std::vector<std::string_view> keys_;  // Kept for its storage.
  Timer timer_;
  Subscription<&Hooks::before_run> before_run_;
  Subscription<&Hooks::timed> on_timed_;
  Subscription<&Hooks::info> on_info_;
};

struct Hotkeys {
  explicit Hotkeys(Engine& /*engine*/) {}

  std::unique_ptr<Survey> survey;
};

std::unique_ptr<Survey>& survey_of(const Call& call) { return call.engine().feature<Hotkeys>().survey; }

bool is_tracking(const Call& call) { return survey_of(call) != nullptr && survey_of(call)->active(); }

Status parse_metrics(Args& args, SurveyOptions& options) {
  static constexpr Error kMissing{"ERR METRICS parameter is required"};
  static constexpr Error kBadCount{"ERR METRICS count must be > 0 and <= 2"};
  static constexpr Error kTooFew{"ERR METRICS count does not match number of metric types provided"};
  static constexpr Error kNoneKnown{"ERR METRICS no valid metrics passed. Supported: CPU|NET"};
  if (!args.take("METRICS", 1)) return kMissing;
  const size_t count = RK_TRY(parse_integer_between(args.next(), 1, 2, kBadCount));
  if (count > args.remaining()) return kTooFew;
  for (const std::string_view word : args.next(count)) {
    const std::string metric = uppercase(word);
    if (metric != "CPU" && metric != "NET") continue;
    bool& is_chosen = metric == "CPU" ? options.by_cpu : options.by_network;
    if (is_chosen) return fail("ERR METRICS {} defined more than once!", metric);
    is_chosen = true;
  }
  return options.by_cpu || options.by_network ? Status(kOk) : kNoneKnown;
}

Result<SurveyOptions> parse_survey_options(Args args) {
  static constexpr Error kBadCount{"ERR COUNT must be between 1 and 64"};
  static constexpr Error kBadDuration{"ERR DURATION must be between 1 and 1000000"};
  static constexpr Error kBadRatio{"ERR SAMPLE ratio must be positive"};
  static constexpr Error kNoSlots{"ERR SLOTS parameter cannot be used in non-cluster mode"};
  SurveyOptions options;
  RK_TRY(parse_metrics(args, options));
  while (args.more()) {
    if (args.take("COUNT", 1)) {
      options.key_count = RK_TRY(parse_integer_between(args.next(), 1, 64, kBadCount));
    } else if (args.take("DURATION", 1)) {
      options.duration_seconds = RK_TRY(parse_integer_between(args.next(), 1, 1'000'000, kBadDuration));
    } else if (args.take("SAMPLE", 1)) {
      options.sample_ratio = RK_TRY(parse_integer_between(args.next(), 1, INT32_MAX, kBadRatio));
    } else {
      return args.take("SLOTS", 1) ? kNoSlots : err::kSyntax;
    }
  }
  return options;
}

Status hotkeys_start(Call& call) {
  static constexpr Error kRunning{"ERR hotkey tracking session already in progress"};
  if (is_tracking(call)) return kRunning;
  const SurveyOptions options = RK_TRY(parse_survey_options(Args(call.args_from(2))));
  survey_of(call) = std::make_unique<Survey>(call.engine(), options);
  return call.reply().ok();
}

Status hotkeys_stop(Call& call) {
  if (!is_tracking(call)) return call.reply().null();
  survey_of(call)->stop();
  return call.reply().ok();
}

Status hotkeys_get(Call& call) {
  if (survey_of(call) == nullptr) return call.reply().null();
  survey_of(call)->report(call.reply());
  return kOk;
}

Status hotkeys_reset(Call& call) {
  static constexpr Error kRunning{"ERR hotkey tracking session in progress, stop tracking first"};
  if (is_tracking(call)) return kRunning;
  survey_of(call) = nullptr;
  return call.reply().ok();
}

constexpr Command::Extras kSpecial{.tips = "request_policy:special"};

// clang-format off
constexpr Command kCommands[] = {
    {"hotkeys", nullptr, min_words(2), 0, {}, "", "Finds the keys that cost the most."},
    {"hotkeys|start", hotkeys_start, min_words(2), kAdmin | kNoScript, {},
     "METRICS count [CPU] [NET] [COUNT keys] [DURATION seconds] [SAMPLE ratio]",
     "Starts to track keys by CPU time, network bytes or both.", kSpecial},
    {"hotkeys|stop", hotkeys_stop, exactly(2), kAdmin | kNoScript, {},
     "", "Stops tracking, and keeps the results.", kSpecial},
    {"hotkeys|get", hotkeys_get, exactly(2), kAdmin | kNoScript, {}, "",
     "Lists the costliest keys found so far.",
     {.tips = "nondeterministic_output request_policy:special response_policy:special"}},
    {"hotkeys|reset", hotkeys_reset, exactly(2), kAdmin | kNoScript, {}, "",
     "Discards the results of tracking keys.", kSpecial},
    {"hotkeys|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_hotkeys(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
