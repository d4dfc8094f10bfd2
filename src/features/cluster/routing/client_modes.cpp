#include "features/cluster/routing/client_modes.hpp"

#include "features/cluster/cluster.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {
namespace {

struct ReadMode {
  bool accepts_replicas = false;
};

Status asking(Call& call) {
  call.engine().feature<ClientModes>().note_asking(call);
  return call.reply().ok();
}

Status readonly(Call& call) {
  call.session().state.get<ReadMode>().accepts_replicas = true;
  return call.reply().ok();
}

Status readwrite(Call& call) {
  call.session().state.get<ReadMode>().accepts_replicas = false;
  return call.reply().ok();
}

constexpr Command::Extras kOfConnection{.categories = category::kConnection};

// clang-format off
constexpr Command kCommands[] = {
    {"asking", in_cluster<asking>, exactly(1), kFast, {},
     "", "Lets the next command use a slot that this node is still importing.", kOfConnection},
    {"readonly", in_cluster<readonly>, exactly(1), kAnyTime | kFast, {},
     "", "Lets a cluster's replica answer this connection's reads.", kOfConnection},
    {"readwrite", in_cluster<readwrite>, exactly(1), kAnyTime | kFast, {},
     "", "Undoes READONLY.", kOfConnection},
};
// clang-format on

}  // namespace

ClientModes::ClientModes(Engine& engine)
    : on_run_(engine.hooks.after_run,
              [this](const Call& call, const Status&) {
                if (call.origin() == Origin::kClient) after_command(call.session());
              }),
      on_refusal_(engine.hooks.refused, [this](const Session& session) { after_command(session); }),
      on_close_(engine.hooks.session_closed, [this](const Session& session) { forget(session); }),
      on_reset_(engine.hooks.session_reset,
                [](Session& session) { session.state.get<ReadMode>().accepts_replicas = false; }),
      on_describe_(engine.hooks.describe_session, [](const Session& session, SessionFacts& facts) {
        if (accepts_replicas(session)) facts.flags += 'r';
      }) {
  listen_while_needed();
}

void ClientModes::note_asking(const Call& call) {
  if (call.session().closing != Session::Closing::kNo || call.session().replays) return;
  askers_[&call.session()] = call.origin() == Origin::kClient ? Stage::kRunningAsking : Stage::kAfterAsking;
  listen_while_needed();
}

bool ClientModes::accepts_replicas(const Session& session) {
  const ReadMode* mode = session.state.find<ReadMode>();
  return mode != nullptr && mode->accepts_replicas;
}

void ClientModes::after_command(const Session& session) {
  const auto asker = askers_.find(&session);
  if (asker == askers_.end()) return;
  if (asker->second == Stage::kAfterAsking && !session.transaction.open) return forget(session);
  asker->second = Stage::kAfterAsking;
}

void ClientModes::forget(const Session& session) {
  askers_.erase(&session);
  listen_while_needed();
}

void ClientModes::listen_while_needed() {
  on_run_.listen(!askers_.empty());
  on_refusal_.listen(!askers_.empty());
}

void add_client_mode_commands(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
