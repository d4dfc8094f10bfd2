#include "features/replication/replication.hpp"

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

Replication::Replication(Engine& engine)
    : replicas(engine, history),
      engine_(engine),
      on_admit_(engine.guards.replication, std::bind_front(&Replication::admit, this), Initially::kStopped),
      on_stale_(engine.guards.stale, std::bind_front(&Replication::refuse_if_stale, this),
                Initially::kStopped),
      on_transaction_end_(
          engine.hooks.after_command, [this] { hand_over_stream(); }, Initially::kStopped),
      on_shutdown_(engine.hooks.before_shutdown,
                   [this](const ShutdownOptions& options) -> Status {
                     if (!options.now) replicas.let_catch_up();
                     return kOk;
                   }),
      on_save_(engine.feature<Durability>().save_aux, std::bind_front(&Replication::save_position, this)),
      on_load_(engine.feature<Durability>().aux_loaded, std::bind_front(&Replication::load_position, this)),
      on_started_(engine.feature<Durability>().started, [this] { resume_from_loaded_position(); }) {
  engine.config.min_replicas_to_write.on_change([this] { choose_guards(); });
  engine.config.min_replicas_max_lag.on_change([this] { choose_guards(); });
  follow(*engine.config.replicaof, HandOver::kNow);
}

void Replication::follow(const std::optional<PrimaryAddress>& primary, HandOver when) {
  link.reset();
  log::set_role(primary ? log::Role::kReplica : log::Role::kPrimary);
  if (primary) {
    log::notice("Becoming a replica of {}:{}", primary->host, primary->port);
    link.emplace(engine_, *primary, history, replicas, received_bytes);
  }
  engine_.config.replicaof.set(primary);
  choose_guards();
  if (when == HandOver::kAfterTransaction) {
    on_transaction_end_.start();
  } else {
    hand_over_stream();
  }
}

void Replication::hand_over_stream() {
  on_transaction_end_.stop();
  if (follows_ == link.has_value()) return;
  follows_ = link.has_value();
  replicas.stream_from(follows_ ? Replicas::Source::kPrimary : Replicas::Source::kOwnWrites);
  replicas.drop_all();
  if (follows_) {
    // Only the primary decides what expires.
    engine_.upkeep().suspend_as_replica();
    end_all_waits();
  } else {
    log::notice("Becoming a primary at offset {}", history.offset());
    engine_.upkeep().resume_as_primary();
    history.rename(History::new_id());
  }
}

// Clients that lose their connection ask Sentinel where the primary is now.
void Replication::end_all_waits() {
  static constexpr Error kUnblocked{
      "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"};
  for (Session* session : engine_.waiters().sessions()) {
    engine_.waiters().interrupt(*session, kUnblocked);
    session->close(Session::Closing::kAfterOutput);
  }
}

bool Replication::needs_replicas() const {
  return !link && *engine_.config.min_replicas_to_write > 0 && *engine_.config.min_replicas_max_lag > 0;
}

void Replication::choose_guards() {
  on_admit_.listen(link || needs_replicas());
  on_stale_.listen(link.has_value());
}

Status Replication::admit(const Call& call) const {
  static constexpr Error kTooFew{"NOREPLICAS Not enough good replicas to write."};
  static constexpr Error kReadOnly{"READONLY You can't write against a read only replica."};
  const Config& config = engine_.config;
  if ((call.flags() & kWrite) == 0) return kOk;
  if (link) return *config.replica_read_only ? Status(kReadOnly) : kOk;
  return replicas.count_healthy() < *config.min_replicas_to_write ? Status(kTooFew) : kOk;
}

Status Replication::refuse_if_stale(const Call& call) const {
  static constexpr Error kStale{
      "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."};
  const bool stale = link && !link->is_up() && !*engine_.config.replica_serve_stale_data;
  return stale && (call.flags() & kWhileStale) == 0 ? Status(kStale) : kOk;
}

void Replication::save_position(RdbUse use, rdb::AuxFields& fields) {
  const StreamPlayer* player = link ? link->player() : nullptr;
  if (use == RdbUse::kAofBase || !history.is_kept() || (player != nullptr && player->is_playing())) return;
  fields.emplace_back("repl-stream-db", std::to_string(history.selected_db));
  fields.emplace_back("repl-id", history.id());
  fields.emplace_back("repl-offset", std::to_string(history.offset()));
}

void Replication::load_position(RdbUse use, std::string_view name, std::string_view value) {
  if (use == RdbUse::kAofBase) return;
  if (name == "repl-id") loaded_.id = value;
  if (name == "repl-offset") loaded_.offset = to_integer(value).value_or(-1);
  if (name != "repl-stream-db") return;
  const int64_t db = to_integer(value).value_or(0);
  // Redis writes -1 if the stream will select one first.
  loaded_.db = db >= 0 && db < engine_.keyspace.database_count() ? static_cast<int>(db) : 0;
  if (use == RdbUse::kReplica) history.selected_db = loaded_.db;
}

void Replication::resume_from_loaded_position() {
  if (loaded_.id.size() != History::kIdLength || loaded_.offset < 0) return;
  history.restart(loaded_.id, loaded_.offset);
  history.selected_db = loaded_.db;
  if (link) return;
  // Replicas that are ahead of the file have writes that we lost, and must not resume.
  history.rename(History::new_id());
  replicas.stream_from(Replicas::Source::kOwnWrites);
}

}  // namespace rk
