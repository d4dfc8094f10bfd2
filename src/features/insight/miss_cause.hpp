#pragma once

#include <cstddef>
#include <cstdint>

#include "redkite/keyspace/tap.hpp"

namespace rk::insight {

enum class MissCause : uint8_t { kNeverStored, kExpired, kEvicted, kDeleted };
inline constexpr size_t kMissCauses = 4;

// Why lookups will miss a key that is being removed. It must exist.
inline MissCause cause_of_removal(const Sighting& removal, UnixMs now) {
  if (removal.manner == Sighting::Manner::kEviction) return MissCause::kEvicted;
  // A replica is told of an expiry by a DEL.
  const bool has_expired = removal.manner == Sighting::Manner::kExpiry || removal.entry->deadline() < now;
  return has_expired ? MissCause::kExpired : MissCause::kDeleted;
}

}  // namespace rk::insight
