#include "features/console/metrics/scrape.hpp"

#include "features/acl/login.hpp"
#include "features/admin/info/info_sections.hpp"
#include "features/console/metrics/info_metrics.hpp"
#include "features/console/reply_value.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"

namespace rk::console {
namespace {

double to_number(const ReplyValue& value) { return to_double(value.text).value_or(0); }

void add_families(Exposition& out, const ReplyValue& families) {
  for (const ReplyValue& stats : families.items) {
    const std::string family = labels({{"family", stats.field("family").text}});
    const auto figure = [&stats](std::string_view name) { return to_number(stats.field(name)); };
    out.gauge("redkite_family_keys", "The keys of a family.").add(figure("keys"), family);
    out.gauge("redkite_family_memory_bytes", "The memory that a family takes.").add(figure("bytes"), family);
    out.gauge("redkite_family_uncompressed_bytes", "The memory that a family would take without compression.")
        .add(figure("plain_bytes"), family);
    out.gauge("redkite_family_estimated", "1 if a family's figures are estimates, from a sample of its keys.")
        .add(figure("estimated"), family);
    out.counter("redkite_family_hits_total", "Lookups that found a key of a family.")
        .add(figure("hits"), family);
    out.counter("redkite_family_writes_total", "Changes to a family's keys.").add(figure("writes"), family);
    auto& misses = out.counter("redkite_family_misses_total", "Lookups that found no key, by their cause.");
    for (const std::string cause : {"expired", "evicted", "deleted", "never_stored"})
      misses.add(figure("misses_" + cause), family + "," + labels({{"cause", cause}}));
  }
}

void add_findings(Exposition& out, const ReplyValue& findings) {
  std::map<std::string, double> counts;
  for (const ReplyValue& finding : findings.items)
    ++counts[labels({{"kind", finding.field("kind").text}, {"family", finding.field("family").text}})];
  for (const auto& [subject, count] : counts)
    out.gauge("redkite_doctor_findings", "The faults that CACHE.DOCTOR finds now.").add(count, subject);
}

void add_slowlog_length(Exposition& out, const ReplyValue& length) {
  out.gauge("redis_slowlog_length", "The entries in SLOWLOG.").add(to_number(length));
}

void add_last_slow_command(Exposition& out, const ReplyValue& entries) {
  const auto figure = [&entries](size_t index) {
    return entries.items.empty() ? 0 : to_number(entries.items[0].items.at(index));
  };
  out.gauge("redis_slowlog_last_id", "The ID of SLOWLOG's newest entry.").add(figure(0));
  out.gauge("redis_last_slow_execution_duration_seconds", "The time that SLOWLOG's newest entry took.")
      .add(figure(2) / 1e6);
}

void add_latency_spikes(Exposition& out, const ReplyValue& events) {
  for (const ReplyValue& spike : events.items) {
    const std::string event = labels({{"event_name", spike.items.at(0).text}});
    out.gauge("redis_latency_spike_last", "The Unix time of an event's last spike.")
        .add(to_number(spike.items.at(1)), event);
    out.gauge("redis_latency_spike_duration_seconds", "The length of an event's last spike.")
        .add(to_number(spike.items.at(2)) / 1e3, event);
  }
}

void add_cluster_info(Exposition& out, const ReplyValue& info) {
  for (const std::string_view line : split_at(info.text, "\r\n")) {
    const std::string_view name = line.substr(0, line.find(':'));
    const std::string_view text = line.substr(line.find(':') + 1);
    const std::string help = fmt::format("The figure {} of CLUSTER INFO.", name);
    const double value = text == "ok" ? 1 : to_double(text).value_or(0);
    if (name == "cluster_stats_messages_sent" || name == "cluster_stats_messages_received") {
      out.counter(fmt::format("redis_cluster_messages_{}_total", name.substr(name.rfind('_') + 1)), help)
          .add(value);
    } else if (name.starts_with("cluster_") && !name.starts_with("cluster_stats_") &&
               !name.starts_with("cluster_slot_migration_")) {
      out.gauge(fmt::format("redis_{}", name), help).add(value);
    }
  }
}

// A command whose reply gives metrics.
struct Source {
  std::string_view row;
  std::string_view words;
  void (*add)(Exposition& out, const ReplyValue& reply);
};

constexpr Source kSources[] = {
    {"cache.stats", "CACHE.STATS", add_families},
    {"cache.doctor", "CACHE.DOCTOR FINDINGS", add_findings},
    {"slowlog|len", "SLOWLOG LEN", add_slowlog_length},
    {"slowlog|get", "SLOWLOG GET 1", add_last_slow_command},
    {"latency|latest", "LATENCY LATEST", add_latency_spikes},
    {"cluster|info", "CLUSTER INFO", add_cluster_info},
};

// A command that was sure to fail would only fill ACL LOG and the error counts, with every scrape.
bool is_worth_asking(const Source& source, const Visit& visit) {
  if (source.add == add_cluster_info && !visit.engine.config.in_cluster()) return false;
  const std::vector<std::string_view> words = split_at(source.words, " ");
  const CommandEntry* command = visit.engine.commands.find_row(source.row);
  return command != nullptr && visit.engine.commands.find(words[0]) != nullptr &&
         user_may_run(visit.engine, visit.client, *command, words);
}

// It lives in the client's state.
struct Scrape {
  http::Response respond(std::string_view bytes, int64_t database_count) {
    const std::vector<ReplyValue> replies = parse_replies(bytes);
    if (replies.size() != 1 + sources.size()) return refusal_for("The server closed this request's client.");
    if (replies[0].is_error) return refusal_for(replies[0].text);
    info.finish(database_count);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!replies[i + 1].is_error) sources[i]->add(out, replies[i + 1]);
    }
    return {.body = out.text(), .content_type = Exposition::kMediaType};
  }

  Exposition out;
  InfoMetrics info{out};
  std::vector<const Source*> sources;
};

}  // namespace

Job scrape(const Visit& visit) {
  auto& state = visit.client.state.get<Scrape>();
  visit.client.state.get<OwnInfoRenderer>().info = &state.info;
  Job job{.respond = [&state, &keyspace = visit.engine.keyspace](std::string_view replies) {
    return state.respond(replies, keyspace.database_count());
  }};
  write_command(job.commands, split_at("INFO everything", " "));
  for (const Source& source : kSources) {
    if (!is_worth_asking(source, visit)) continue;
    write_command(job.commands, split_at(source.words, " "));
    state.sources.push_back(&source);
  }
  return job;
}

}  // namespace rk::console
