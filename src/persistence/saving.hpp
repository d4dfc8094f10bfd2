// What goes into an RDB of this server, and the way to write one that holds up the loop.
#pragma once

#include "persistence/disk.hpp"
#include "redkite/persistence/durability.hpp"
#include "redkite/rdb/file_writer.hpp"

namespace rk {

class Keyspace;
struct Config;

IdempotencyLimits stream_defaults(const Config& config);

// For the data as it is now. Cuts the journal.
rdb::FileWriter::Plan plan_rdb(Engine& engine, RdbUse use);
rdb::KeyUse use_of(const Keyspace& keyspace, const Entry& entry);
void apply_use(const Keyspace& keyspace, Entry& entry, rdb::KeyUse use);

// Leaves a running snapshot alone. Throws std::system_error.
void save_rdb_now(Engine& engine, RdbUse use, const Path& path);

}  // namespace rk
