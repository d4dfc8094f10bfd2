// What other features may ask of access control, beyond Hooks::authenticate and Hooks::authorize.
#pragma once

#include <string_view>

#include "redkite/resp/argv.hpp"

namespace rk {

class Engine;
class Session;
struct CommandEntry;
struct Peer;

// Logs the session in, without a password, as the user that its verified certificate names. Call it after
// Engine::register_session. If that user is unknown or off, the session stays as it was and ACL LOG says so.
bool log_in_by_certificate(Engine& engine, Session& session, std::string_view user);

// Whether the session's user may run these words, which have passed the arity check. Logs nothing.
bool user_may_run(Engine& engine, const Session& session, const CommandEntry& command, Argv argv);

// Whether protected mode would refuse a client at this address.
bool is_shut_out(Engine& engine, const Peer& peer);

}  // namespace rk
