// What eviction knows of a key, to and from the form that RDB files and RESTORE give it.
#pragma once

#include "redkite/keyspace/keyspace.hpp"
#include "redkite/rdb/format.hpp"

namespace rk {

rdb::KeyUse use_of(const Keyspace& keyspace, const Entry& entry);
// Whatever the present policy has no use for is ignored.
void apply_use(const Keyspace& keyspace, Entry& entry, rdb::KeyUse use);

}  // namespace rk
