// What goes into an RDB of this server, and the way to write one that holds up the loop.
#pragma once

#include "features/persistence/disk.hpp"
#include "features/persistence/durability.hpp"
#include "redkite/rdb/file_writer.hpp"

namespace rk {

// For the data as it is now. Cuts the journal.
rdb::FileWriter::Plan plan_rdb(Engine& engine, RdbUse use);

// Leaves a running snapshot alone. Throws std::system_error.
void save_rdb_now(Engine& engine, RdbUse use, const Path& path);

// An RDB of only these function libraries. It names no replication offset, from which a replica might resume.
std::string keyless_rdb(std::vector<std::string> functions);

}  // namespace rk
