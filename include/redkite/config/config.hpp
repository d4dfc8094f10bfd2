// The settings of the core and those that several features share, with Redis 8.8's name, default and range. A
// type or feature declares its own as OwnSettings. The directives that redkite only accepts or refuses are in
// src/config/foreign.cpp.
#pragma once

#include <memory>

#include "redkite/config/max_memory.hpp"
#include "redkite/config/own_settings.hpp"

namespace rk {

// Each enum lists its values in the order of its setting's one_of().
enum class Access { kNo, kYes, kLocal };
enum class AclPubsubDefault { kAllChannels, kResetChannels };
enum class AppendFsync { kEverysec, kAlways, kNo };
enum class DisklessLoad { kDisabled, kOnEmptyDb, kSwapdb, kFlushdb };
enum class LogVerbosity { kDebug, kVerbose, kNotice, kWarning, kNothing };
enum class Supervised { kUpstart, kSystemd, kAuto, kNo };
enum class SyslogFacility { kUser, kLocal0, kLocal1, kLocal2, kLocal3, kLocal4, kLocal5, kLocal6, kLocal7 };
enum class TlsAuthClients { kNo, kYes, kOptional };
enum class TlsClientUser { kCommonName, kOff };

// A conf line that only the engine can check. `origin` is "file:line", for its error message.
struct ConfLine {
  Words words;  // Without the directive.
  std::string origin;
};

struct Config : Settings {
  Config();
  ~Config();

  template <class T>
  T& of() {
    return own_.get<T>();
  }
  template <class T>
  const T& of() const {
    return own_.get<T>();
  }

  bool in_cluster() const { return *cluster_enabled || *cluster_single_node; }

  std::string file;                         // The conf file's absolute path; empty if there is none.
  std::vector<ConfLine> renamed_commands;   // Old name, then new name ("" removes the command).
  std::vector<ConfLine> users;              // Name, then ACL rules.
  std::vector<const AnySetting*> included;  // Those that an included file sets.

  static constexpr Domain kCount = between(0, INT32_MAX);
  static constexpr Domain kPositive = between(1, INT32_MAX);
  static constexpr Domain kPort = between(0, 65535);
  static constexpr int64_t kMegabyte = 1 << 20;

  // clang-format off
  // Network
  Setting<BindAddresses> bind{this, "bind", "* -::*", kManyWords,
      "Addresses to listen on. One with a leading `-` is skipped if this machine lacks it."};
  Setting<int64_t> port{this, "port", "6379", kLive, "TCP port; 0 means none.", kPort};
  Setting<std::string> unixsocket{this, "unixsocket", "", kAtStartup, "Path of a Unix socket to listen on."};
  Setting<Octal> unixsocketperm{this, "unixsocketperm", "0", kAtStartup,
      "Permissions of the Unix socket, in octal; 0 leaves them to the umask.", between(0, 0777)};
  Setting<std::string> unixsocketgroup{this, "unixsocketgroup", "", kAtStartup,
      "Group that owns the Unix socket."};
  Setting<int64_t> tcp_backlog{this, "tcp-backlog", "511", kAtStartup,
      "How many connections may wait to be accepted.", kCount};
  Setting<int64_t> tcp_keepalive{this, "tcp-keepalive", "300", kLive,
      "Seconds of silence before TCP probes a peer; 0 means never.", kCount};
  Setting<int64_t> timeout{this, "timeout", "0", kLive,
      "Seconds after which an idle client is closed; 0 means never.", kCount};
  Setting<std::string> bind_source_addr{this, "bind-source-addr", "", kLive,
      "Local address of outgoing connections."};

  // Cluster
  Setting<bool> cluster_enabled{this, "cluster-enabled", "no", kAtStartup, "Be a node of a Redis Cluster."};
  Setting<bool> cluster_single_node{this, "cluster-single-node", "no", kAtStartup,
      "For development: be a whole cluster alone, which owns every slot. It implies `cluster-enabled`."};

  // Limits
  Setting<int64_t> databases{this, "databases", "16", kAtStartup,
      "How many databases SELECT offers.", kPositive};
  Setting<int64_t> maxclients{this, "maxclients", "10000", kLive,
      "Most clients connected at once.", between(1, UINT32_MAX)};
  Setting<Bytes> proto_max_bulk_len{this, "proto-max-bulk-len", "512mb", kLive,
      "Largest argument or string.", at_least(kMegabyte)};
  Setting<Bytes> client_query_buffer_limit{this, "client-query-buffer-limit", "1gb", kLive,
      "Most unprocessed input before a client is closed.", at_least(kMegabyte)};
  Setting<OutputLimits> client_output_buffer_limit{this, "client-output-buffer-limit",
      "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60", kManyWords,
      "Per class of client: unsent bytes that close it at once, bytes that close it after a while, and that "
      "while in seconds."};
  Setting<BytesOrPercent> maxmemory_clients{this, "maxmemory-clients", "0", kLive,
      "Memory for all clients' buffers, in bytes or as a percentage of `maxmemory`; 0 means no limit."};
  Setting<int64_t> hz{this, "hz", "10", kClamped,
      "How often housekeeping runs, per second.", between(1, 500)};

  // Eviction
  MaxMemory maxmemory{this,
      "Memory limit for data: a size, a percentage of the memory that the server may use, or 0 for none. `auto` "
      "means a safe share of the cgroup's limit, or none if there is no such limit."};
  Setting<EvictionPolicy> maxmemory_policy{this, "maxmemory-policy", "noeviction", kLive,
      "Which keys go when memory is full: `noeviction`, `volatile-ttl`, or `allkeys-` or `volatile-` with "
      "`adaptive`, `lru`, `lfu`, `lrm` or `random`."};
  Setting<int64_t> maxmemory_samples{this, "maxmemory-samples", "5", kLive,
      "How hard eviction looks for the best key to drop.", between(1, 64)};
  Setting<Words> maxmemory_protected_prefixes{this, "maxmemory-protected-prefixes", "", kManyWords,
      "Keys that start with one of these are never evicted."};
  Setting<int64_t> lfu_log_factor{this, "lfu-log-factor", "10", kLive,
      "The higher this is, the more hits it takes to raise a key's LFU counter.", kCount};
  Setting<int64_t> lfu_decay_time{this, "lfu-decay-time", "1", kLive,
      "Idle minutes that lower a key's LFU counter by one; 0 means never.", kCount};

  // Snapshots
  Setting<WorkingDirectory> dir{this, "dir", ".", kProtected,
      "Working directory: data files and relative paths start here."};
  Setting<FileName> dbfilename{this, "dbfilename", "dump.rdb", kProtected, "Name of the snapshot file."};
  Setting<SaveRules> save{this, "save", "3600 1 300 100 60 10000", kManyWords,
      "Pairs of seconds and changes: take a snapshot when both have passed. Empty means never."};
  Setting<bool> stop_writes_on_bgsave_error{this, "stop-writes-on-bgsave-error", "yes", kLive,
      "Refuse writes while snapshots are failing."};
  Setting<bool> rdbcompression{this, "rdbcompression", "yes", kLive, "Compress long strings in snapshots."};
  Setting<bool> rdbchecksum{this, "rdbchecksum", "yes", kAtStartup, "Write and verify snapshots' checksums."};

  // Append-only file
  Setting<bool> appendonly{this, "appendonly", "no", kLive, "Log every write to the append-only file (AOF)."};
  Setting<FileName> appendfilename{this, "appendfilename", "appendonly.aof", kAtStartup,
      "Stem of the AOF's file names.", at_least(1)};
  Setting<FileName> appenddirname{this, "appenddirname", "appendonlydir", kAtStartup,
      "Name of the AOF's folder.", at_least(1)};
  Setting<AppendFsync> appendfsync{this, "appendfsync", "everysec", kLive,
      "When the AOF is synced to disk.", one_of("everysec always no")};
  Setting<bool> no_appendfsync_on_rewrite{this, "no-appendfsync-on-rewrite", "no", kLive,
      "Do not sync the AOF while a snapshot is being written."};
  Setting<int64_t> auto_aof_rewrite_percentage{this, "auto-aof-rewrite-percentage", "100", kLive,
      "Growth since the last rewrite that starts the next; 0 means never.", kCount};
  Setting<Bytes> auto_aof_rewrite_min_size{this, "auto-aof-rewrite-min-size", "64mb", kLive,
      "An AOF smaller than this is not rewritten automatically."};
  Setting<bool> aof_load_truncated{this, "aof-load-truncated", "yes", kLive,
      "Cut off a torn end of the AOF, rather than refuse to start."};
  Setting<Bytes> aof_load_corrupt_tail_max_size{this, "aof-load-corrupt-tail-max-size", "0", kLive,
      "Cut off a damaged end of the AOF if it is smaller than this, rather than refuse to start."};
  Setting<bool> aof_timestamp_enabled{this, "aof-timestamp-enabled", "no", kLive,
      "Note the time in the AOF."};

  // Replication
  Setting<std::optional<PrimaryAddress>> replicaof{this, "replicaof slaveof", "", kAtStartup | kManyWords,
      "Host and port of the primary to follow."};
  Setting<std::string> masteruser{this, "masteruser primaryuser", "", kSensitive,
      "User to log in to the primary as."};
  Setting<std::string> masterauth{this, "masterauth primaryauth", "", kSensitive,
      "Password for the primary."};
  Setting<bool> replica_read_only{this, "replica-read-only slave-read-only", "yes", kLive,
      "A replica refuses its clients' writes."};
  Setting<bool> replica_serve_stale_data{this, "replica-serve-stale-data slave-serve-stale-data", "yes", kLive,
      "A replica answers while its link is down."};
  Setting<bool> replica_ignore_maxmemory{this, "replica-ignore-maxmemory slave-ignore-maxmemory", "yes", kLive,
      "A replica leaves eviction to its primary."};
  Setting<int64_t> replica_priority{this, "replica-priority slave-priority", "100", kLive,
      "Sentinel promotes the lowest first, and never 0.", kCount};
  Setting<bool> replica_announced{this, "replica-announced", "yes", kLive,
      "Sentinel tells clients of this replica."};
  Setting<std::string> replica_announce_ip{this, "replica-announce-ip slave-announce-ip", "", kLive,
      "Address that a replica reports to its primary."};
  Setting<int64_t> replica_announce_port{this, "replica-announce-port slave-announce-port", "0", kLive,
      "Port that a replica reports to its primary; 0 means its own.", kPort};
  Setting<Bytes> repl_backlog_size{this, "repl-backlog-size", "1mb", kLive,
      "Recent writes kept so that a replica can resume.", at_least(1)};
  Setting<int64_t> repl_backlog_ttl{this, "repl-backlog-ttl", "3600", kLive,
      "Seconds without replicas before the backlog is freed; 0 means never."};
  Setting<DisklessLoad> repl_diskless_load{this, "repl-diskless-load", "disabled", kLive,
      "When a replica takes a full sync without writing it to disk first.",
      one_of("disabled on-empty-db swapdb flushdb")};
  Setting<bool> rdb_del_sync_files{this, "rdb-del-sync-files", "no", kLive,
      "A replica with neither save rules nor an AOF keeps no file of a full sync."};
  Setting<int64_t> repl_timeout{this, "repl-timeout", "60", kLive,
      "Seconds of silence that end a replication link.", kPositive};
  Setting<int64_t> repl_ping_replica_period{this, "repl-ping-replica-period repl-ping-slave-period", "10", kLive,
      "Seconds between a primary's pings.", kPositive};
  Setting<int64_t> min_replicas_to_write{this, "min-replicas-to-write min-slaves-to-write", "0", kLive,
      "Refuse writes with fewer healthy replicas than this.", kCount};
  Setting<int64_t> min_replicas_max_lag{this, "min-replicas-max-lag min-slaves-max-lag", "10", kLive,
      "Most seconds since a healthy replica's last acknowledgement.", kCount};

  // Access control
  Setting<bool> protected_mode{this, "protected-mode", "yes", kLive,
      "While the default user has no password, serve only the Unix socket and `trusted-networks`."};
  Setting<Networks> trusted_networks{this, "trusted-networks", "loopback", kManyWords,
      "Whom protected mode lets in: addresses, networks such as `10.1.0.0/16`, `loopback` and `private`."};
  Setting<std::string> requirepass{this, "requirepass", "", kSensitive, "Password of the default user."};
  Setting<std::string> aclfile{this, "aclfile", "", kAtStartup, "File of users, for ACL LOAD and ACL SAVE."};
  Setting<int64_t> acllog_max_len{this, "acllog-max-len", "128", kLive, "How many entries ACL LOG keeps."};
  Setting<AclPubsubDefault> acl_pubsub_default{this, "acl-pubsub-default", "resetchannels", kLive,
      "Channels that a new user may use.", one_of("allchannels resetchannels")};
  Setting<Access> enable_debug_command{this, "enable-debug-command", "no", kAtStartup,
      "Who may run DEBUG.", one_of("no yes local")};
  Setting<Access> enable_protected_configs{this, "enable-protected-configs", "no", kAtStartup,
      "Who may change protected settings.", one_of("no yes local")};

  // TLS
  Setting<int64_t> tls_port{this, "tls-port", "0", kLive, "TLS port; 0 means none.", kPort};
  Setting<std::string> tls_cert_file{this, "tls-cert-file", "", kRereads,
      "The server's certificate chain (PEM)."};
  Setting<std::string> tls_key_file{this, "tls-key-file", "", kRereads, "The server's private key (PEM)."};
  Setting<std::string> tls_key_file_pass{this, "tls-key-file-pass", "", kSensitive,
      "Passphrase of `tls-key-file`."};
  Setting<std::string> tls_client_cert_file{this, "tls-client-cert-file", "", kRereads,
      "Certificate for outgoing connections, if not the server's."};
  Setting<std::string> tls_client_key_file{this, "tls-client-key-file", "", kRereads,
      "Private key of `tls-client-cert-file`."};
  Setting<std::string> tls_client_key_file_pass{this, "tls-client-key-file-pass", "", kSensitive,
      "Passphrase of `tls-client-key-file`."};
  Setting<std::string> tls_ca_cert_file{this, "tls-ca-cert-file", "", kRereads,
      "File of trusted authorities."};
  Setting<std::string> tls_ca_cert_dir{this, "tls-ca-cert-dir", "", kRereads,
      "Folder of trusted authorities."};
  Setting<std::string> tls_dh_params_file{this, "tls-dh-params-file", "", kRereads,
      "Diffie-Hellman parameters (PEM)."};
  Setting<TlsAuthClients> tls_auth_clients{this, "tls-auth-clients", "yes", kLive,
      "Whether clients must show a certificate.", one_of("no yes optional")};
  Setting<TlsClientUser> tls_auth_clients_user{this, "tls-auth-clients-user", "off", kLive,
      "Log a client in as the user that its certificate names.", one_of("CN off")};
  Setting<bool> tls_replication{this, "tls-replication", "no", kLive, "Connect to the primary over TLS."};
  Setting<bool> tls_cluster{this, "tls-cluster", "no", kLive, "Use TLS between the nodes of a cluster."};
  Setting<TlsProtocols> tls_protocols{this, "tls-protocols", "", kManyWords,
      "Versions to allow, such as `TLSv1.3`. Empty means 1.2 and 1.3."};
  Setting<std::string> tls_ciphers{this, "tls-ciphers", "", kLive, "OpenSSL's cipher list, up to TLS 1.2."};
  Setting<std::string> tls_ciphersuites{this, "tls-ciphersuites", "", kLive,
      "OpenSSL's cipher suites for TLS 1.3."};
  Setting<bool> tls_prefer_server_ciphers{this, "tls-prefer-server-ciphers", "no", kLive,
      "The server's order of ciphers wins over the client's."};
  Setting<bool> tls_session_caching{this, "tls-session-caching", "yes", kLive,
      "Let clients resume TLS sessions."};
  Setting<int64_t> tls_session_cache_size{this, "tls-session-cache-size", "20480", kLive,
      "How many TLS sessions are kept; 0 means no limit.", kCount};
  Setting<int64_t> tls_session_cache_timeout{this, "tls-session-cache-timeout", "300", kLive,
      "Seconds for which a TLS session is kept.", kCount};

  // Monitoring and scripts
  Setting<EventClasses> notify_keyspace_events{this, "notify-keyspace-events", "", kLive,
      "Which keyspace events are published, in Redis's letters, such as `Ex`."};
  Setting<int64_t> tracking_table_max_keys{this, "tracking-table-max-keys", "1000000", kLive,
      "Most keys tracked for client-side caching; 0 means no limit."};
  Setting<int64_t> slowlog_log_slower_than{this, "slowlog-log-slower-than commandlog-execution-slower-than",
      "10000", kLive, "Microseconds from which a command enters SLOWLOG; -1 means never.", at_least(-1)};
  Setting<int64_t> slowlog_max_len{this, "slowlog-max-len commandlog-slow-execution-max-len", "128", kLive,
      "How many entries SLOWLOG keeps."};
  Setting<int64_t> slowlog_entry_max_argc{this, "slowlog-entry-max-argc", "32", kLive,
      "Most arguments in a SLOWLOG entry.", between(2, INT32_MAX)};
  Setting<Bytes> slowlog_entry_max_string_len{this, "slowlog-entry-max-string-len", "128", kLive,
      "Longest argument in a SLOWLOG entry.", at_least(1)};
  Setting<int64_t> latency_monitor_threshold{this, "latency-monitor-threshold", "0", kLive,
      "Milliseconds from which LATENCY records an event; 0 means never."};
  Setting<bool> latency_tracking{this, "latency-tracking", "yes", kLive,
      "Keep a latency histogram per command."};
  Setting<Percentiles> latency_tracking_info_percentiles{this, "latency-tracking-info-percentiles", "50 99 99.9",
      kManyWords, "Percentiles that INFO latencystats shows."};
  Setting<int64_t> busy_reply_threshold{this, "busy-reply-threshold lua-time-limit", "5000", kLive,
      "Milliseconds that a script runs before other clients get BUSY; 0 means never."};
  Setting<Bytes> lua_memory_limit{this, "lua-memory-limit", "1gb", kLive,
      "Most memory for all scripts, and as much again for all functions. Not part of `maxmemory`.", at_least(kMegabyte)};

  // The process
  Setting<bool> daemonize{this, "daemonize", "no", kAtStartup, "Detach and run in the background."};
  Setting<Supervised> supervised{this, "supervised", "no", kAtStartup,
      "Service manager to report readiness to.", one_of("upstart systemd auto no")};
  Setting<std::string> pidfile{this, "pidfile", "", kAtStartup, "File that holds the process ID."};
  Setting<bool> set_proc_title{this, "set-proc-title", "yes", kAtStartup,
      "Show a title in `ps` instead of the arguments, which may hold a password."};
  Setting<std::string> proc_title_template{this, "proc-title-template", "{title} {listen-addr} {server-mode}", kLive,
      "That title. It may also use `{port}`, `{tls-port}`, `{unixsocket}` and `{config-file}`."};
  Setting<std::string> logfile{this, "logfile", "", kAtStartup, "Log file; empty means standard output."};
  Setting<LogVerbosity> loglevel{this, "loglevel", "notice", kLive,
      "How much is logged.", one_of("debug verbose notice warning nothing")};
  Setting<bool> syslog_enabled{this, "syslog-enabled", "no", kAtStartup, "Also log to syslog."};
  Setting<std::string> syslog_ident{this, "syslog-ident", "redis", kAtStartup, "Program name in syslog."};
  Setting<SyslogFacility> syslog_facility{this, "syslog-facility", "local0", kAtStartup,
      "Facility in syslog.", one_of("user local0 local1 local2 local3 local4 local5 local6 local7")};
  Setting<int64_t> shutdown_timeout{this, "shutdown-timeout", "10", kLive,
      "Seconds that a shutdown waits for replicas to catch up.", kCount};
  Setting<ShutdownOptions> shutdown_on_sigint{this, "shutdown-on-sigint", "default", kManyWords,
      "SHUTDOWN's options on SIGINT: `default`, or any of `save`, `nosave`, `now` and `force`."};
  Setting<ShutdownOptions> shutdown_on_sigterm{this, "shutdown-on-sigterm", "default", kManyWords,
      "The same on SIGTERM."};
  // clang-format on

 private:
  AllOwnSettings own_{this};
  std::vector<std::unique_ptr<AnySetting>> foreign_;
};

}  // namespace rk
