// How CLIENT LIST sees a session.
#pragma once

#include <string>

#include "features/admin/clients/client_description.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

enum class ClientType { kNormal, kReplica, kPubsub, kPrimary };

ClientType type_of(const Session& session);
SessionFacts facts_of(Engine& engine, const Session& session);
int64_t age_seconds(const Engine& engine, const Session& session);
size_t memory_bytes_of(const Session& session);
// Appends what client_line gives.
void write_client_line(Buffer& out, Engine& engine, Session& session);

}  // namespace rk
