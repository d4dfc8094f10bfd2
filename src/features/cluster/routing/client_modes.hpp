// What a client has said about where its commands may run: ASKING, READONLY and READWRITE.
#pragma once

#include <unordered_map>

#include "redkite/engine/engine.hpp"

namespace rk::cluster {

class ClientModes {
 public:
  explicit ClientModes(Engine& engine);

  // It holds for the client's next command, or for all of a transaction if that is MULTI.
  void note_asking(const Call& call);
  bool is_asking(const Session& session) const { return askers_.contains(&session); }

  static bool accepts_replicas(const Session& session);

 private:
  enum class Stage { kRunningAsking, kAfterAsking };

  void after_command(const Session& session);
  void forget(const Session& session);
  void listen_while_needed();

  std::unordered_map<const Session*, Stage> askers_;
  Subscription<&Hooks::after_run> on_run_;
  Subscription<&Hooks::refused> on_refusal_;
  Subscription<&Hooks::session_closed> on_close_;
  Subscription<&Hooks::session_reset> on_reset_;
  Subscription<&Hooks::describe_session> on_describe_;
};

void add_client_mode_commands(CommandTable& table);

}  // namespace rk::cluster
