#include "config/foreign.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

struct Row {
  std::string_view names;
  std::string_view default_text;
  Domain domain = {};
  unsigned flags = kLive;
};

enum class AnyChoice {};

constexpr Domain kCount = between(0, INT32_MAX);
constexpr Domain kPort = between(0, 65535);

// Valkey's own names, Redis 8.10's, retired ones and Redis's test hooks are hidden, as Redis 8.8 does not
// list them.
constexpr Row kSwitches[] = {
    {"activedefrag", "no"},
    {"activerehashing", "yes"},
    {"always-show-logo", "no", {}, kAtStartup},
    {"aof-disable-auto-gc", "no", {}, kHidden},
    {"aof-rewrite-incremental-fsync", "yes"},
    {"aof-use-rdb-preamble", "yes"},
    {"crash-log-enabled", "yes"},
    {"crash-memcheck-enabled", "yes"},
    {"disable-thp", "yes", {}, kAtStartup},
    {"dual-channel-replication-enabled", "no", {}, kHidden},
    {"dynamic-hz", "yes"},
    {"enable-debug-assert", "no", {}, kHidden},
    {"extended-redis-compatibility", "no", {}, kHidden},
    {"hide-user-data-from-log", "no"},
    {"io-threads-do-reads", "no", {}, kHidden},
    {"jemalloc-bg-thread", "yes"},
    {"key-memory-histograms", "no"},
    {"lazyexpire-nested-arbitrary-keys", "yes", {}, kHidden},
    {"lazyfree-lazy-eviction", "no"},
    {"lazyfree-lazy-expire", "no"},
    {"lazyfree-lazy-server-del", "no"},
    {"lazyfree-lazy-user-del", "no"},
    {"lazyfree-lazy-user-flush", "no"},
    {"lua-replicate-commands", "yes", {}, kHidden},
    {"mptcp", "no", {}, kHidden | kAtStartup},
    {"rdb-save-incremental-fsync", "yes"},
    {"repl-disable-tcp-nodelay", "no"},
    {"repl-diskless-sync", "yes"},
    {"repl-mptcp", "no", {}, kHidden | kAtStartup},
    {"repl-rdb-channel", "yes", {}, kHidden},
    {"replica-ignore-disk-write-errors", "no"},
    {"replica-lazy-flush slave-lazy-flush", "no"},
    {"use-exit-on-panic", "no", {}, kHidden},
    {"vset-force-single-threaded-execution", "no"},
};

constexpr Row kIntegers[] = {
    {"active-defrag-cycle-max", "25", between(1, 99)},
    {"active-defrag-cycle-min", "1", between(1, 99)},
    {"active-defrag-cycle-us", "500", between(0, 100000), kHidden},
    {"active-defrag-max-scan-fields", "1000", at_least(1)},
    {"active-defrag-threshold-lower", "10", between(0, 1000)},
    {"active-defrag-threshold-upper", "100", between(0, 1000)},
    {"active-expire-effort", "1", between(1, 10)},
    {"array-slice-size", "4096", between(256, 65536)},
    {"array-sparse-kmax", "10", between(0, 256)},
    {"array-sparse-kmin", "5", between(0, 256)},
    {"backup-sealed-ttl", "0", {}, kHidden},
    {"cluster-announce-client-port", "0", kPort, kHidden},
    {"cluster-announce-client-tls-port", "0", kPort, kHidden},
    {"cluster-blacklist-ttl", "60", {}, kHidden},
    {"cluster-compatibility-sample-ratio", "0", between(0, 100)},
    {"cluster-databases", "1", at_least(1), kHidden | kAtStartup},
    {"cluster-manual-failover-timeout", "5000", at_least(1), kHidden},
    {"cluster-slot-migration-log-max-len", "1000", {}, kHidden},
    {"cluster-slot-migration-max-archived-tasks", "32", {}, kHidden},
    {"cluster-slot-migration-sync-buffer-drain-timeout", "60000", {}, kHidden},
    {"cluster-slot-migration-write-pause-timeout", "10000"},
    {"commandlog-large-reply-max-len", "128", {}, kHidden},
    {"commandlog-large-request-max-len", "128", {}, kHidden},
    {"commandlog-reply-larger-than", "1048576", at_least(-1), kHidden},
    {"commandlog-request-larger-than", "1048576", at_least(-1), kHidden},
    {"events-per-io-thread", "2", kCount, kHidden},
    {"hash-max-listpack-entries hash-max-ziplist-entries", "512"},
    {"hash-max-template-entries", "0", {}, kHidden},
    {"hash-min-template-entries", "0", {}, kHidden},
    {"hash-rdb-load-max-template-entries", "0", {}, kHidden},
    {"hash-rdb-load-min-template-entries", "0", {}, kHidden},
    {"hash-rdb-load-template-disassembly-threshold", "0", {}, kHidden},
    {"io-threads", "1", between(1, 256), kAtStartup},
    {"key-load-delay", "0", at_least(INT32_MIN), kHidden},
    {"list-compress-depth", "0", kCount},
    {"list-max-listpack-size list-max-ziplist-size", "-2", between(INT32_MIN, INT32_MAX)},
    {"list-max-ziplist-entries", "512", {}, kHidden},
    {"lookahead", "16", between(1, INT32_MAX)},
    {"max-new-connections-per-cycle", "10", between(1, 1000)},
    {"max-new-tls-connections-per-cycle", "1", between(1, 1000)},
    {"maxmemory-eviction-tenacity", "10", between(0, 100)},
    {"prefetch-batch-max-size", "16", between(0, 128), kHidden},
    {"rdb-key-save-delay", "0", at_least(INT32_MIN), kHidden},
    {"rdma-completion-vector", "-1", at_least(-1), kHidden | kAtStartup},
    {"repl-diskless-sync-delay", "5", kCount},
    {"repl-diskless-sync-max-replicas", "0", kCount},
    {"set-max-intset-entries", "512"},
    {"set-max-listpack-entries", "128"},
    {"set-max-listpack-value", "64"},
    {"slot-migration-max-failover-repl-bytes", "0", at_least(-1), kHidden},
    {"watchdog-period", "0", kCount, kHidden},
    {"zset-max-listpack-entries zset-max-ziplist-entries", "128"},
};

constexpr Row kSizes[] = {
    {"active-defrag-ignore-bytes", "100mb", at_least(1)},
    {"cluster-slot-migration-handoff-max-lag-bytes", "1mb"},
    {"hash-max-listpack-value hash-max-ziplist-value", "64"},
    {"list-max-ziplist-value", "64", {}, kHidden},
    {"loading-process-events-interval-bytes", "512kb", at_least(1024), kHidden},
    {"rdma-rx-size", "1mb", {}, kHidden | kAtStartup},
    {"replica-full-sync-buffer-limit", "0"},
    {"zset-max-listpack-value zset-max-ziplist-value", "64"},
};

constexpr Row kChoices[] = {
    {"cluster-config-save-behavior", "sync", one_of("sync best-effort"), kHidden},
    {"enable-module-command", "no", one_of("no yes local"), kAtStartup},
    {"log-timestamp-format", "legacy", one_of("legacy iso8601 milliseconds"), kHidden},
    {"oom-score-adj", "no", one_of("no yes relative absolute")},
    {"propagation-error-behavior", "ignore", one_of("ignore panic panic-on-replicas")},
    {"rdb-version-check", "strict", one_of("strict relaxed"), kHidden},
    {"sanitize-dump-payload", "no", one_of("no yes clients")},
};

constexpr Row kTexts[] = {
    {"aof-rewrite-cpulist aof_rewrite_cpulist", "", {}, kAtStartup},
    {"availability-zone", "", {}, kHidden},
    {"backupdirname", "backupdir", {}, kHidden | kAtStartup},
    {"bgsave-cpulist bgsave_cpulist", "", {}, kAtStartup},
    {"bio-cpulist bio_cpulist", "", {}, kAtStartup},
    {"cluster-announce-client-ipv4", "", {}, kHidden},
    {"cluster-announce-client-ipv6", "", {}, kHidden},
    {"hash-seed", "", {}, kHidden | kAtStartup | kSensitive},
    {"ignore-warnings", "", {}, kManyWords},
    {"oom-score-adj-values", "0 200 800", {}, kManyWords},
    {"rdma-bind", "", {}, kHidden | kManyWords},
    {"server-cpulist server_cpulist", "", {}, kAtStartup},
};

// Here the help is the name of what we lack.
constexpr SettingSpec kLackingSettings[] = {
    {"import-mode", "no", kLacking | kHidden, "Valkey's import mode"},
    {"log-format", "legacy", kLacking | kHidden, "other log formats"},
    {"preload-file", "", kLacking | kHidden | kAtStartup, "loading a backup in place of its own files"},
    {"rdma-port", "0", kLacking | kHidden, "RDMA"},
    {"socket-mark-id", "0", kLacking | kAtStartup, "socket marks"},
    {"tls-auto-reload-interval", "0", kLacking | kHidden, "timed reloading of certificates"},
    {"tls-expected-peer-name", "", kLacking | kHidden, "checking the name in another server's certificate"},
};

class LackingSetting final : public AnySetting {
 public:
  LackingSetting(Settings* owner, const SettingSpec& spec) : AnySetting(owner, spec) { start_at_default(); }

  SettingError parse(std::string_view text) override {
    if (equals_ignoring_case(text, spec().default_text)) return {};
    return fmt::format("redkite does not have {}, so this can only be '{}'", spec().help,
                       spec().default_text);
  }
  std::string print() const override { return std::string(spec().default_text); }
};

// These locales all order text by its bytes, as SORT does here.
class Collation final : public AnySetting {
 public:
  explicit Collation(Settings* owner)
      : AnySetting(owner,
                   {.names = "locale-collate",
                    .help = "The locale in which SORT compares text. redkite always compares bytes, so this "
                            "can only be empty, `C`, `POSIX` or `C.UTF-8`."}) {}

  SettingError parse(std::string_view text) override {
    constexpr std::string_view kNames[] = {"", "c", "posix", "c.utf-8", "c.utf8"};
    if (std::ranges::count(kNames, lowercase(text)) == 0)
      return "redkite does not have collation by locale, so this can only be '', 'C', 'POSIX' or 'C.UTF-8'";
    name_ = text;
    return {};
  }
  std::string print() const override { return name_; }

 private:
  std::string name_;
};

template <class Kind>
void declare(std::span<const Row> rows, Settings* owner, std::vector<std::unique_ptr<AnySetting>>& settings) {
  for (const Row& row : rows) {
    settings.push_back(std::make_unique<Setting<Kind>>(owner, row.names, row.default_text,
                                                       row.flags | kNoEffect, "", row.domain));
  }
}

}  // namespace

std::vector<std::unique_ptr<AnySetting>> declare_foreign_settings(Settings* owner) {
  std::vector<std::unique_ptr<AnySetting>> settings;
  declare<bool>(kSwitches, owner, settings);
  declare<int64_t>(kIntegers, owner, settings);
  declare<Bytes>(kSizes, owner, settings);
  declare<AnyChoice>(kChoices, owner, settings);
  declare<std::string>(kTexts, owner, settings);
  for (const SettingSpec& spec : kLackingSettings)
    settings.push_back(std::make_unique<LackingSetting>(owner, spec));
  settings.push_back(std::make_unique<Collation>(owner));
  return settings;
}

}  // namespace rk
