#include "types/common/reservation.hpp"

#include <algorithm>

#include "redkite/config/config.hpp"

namespace rk {

size_t most_reserved_bytes(const Call& call) {
  constexpr size_t kMostEver = size_t{64} << 30;
  if (call.session().replays) return kMostEver;
  const size_t most = std::min<size_t>(*call.config().proto_max_bulk_len, kMostEver);
  const size_t maxmemory = *call.config().maxmemory;
  return maxmemory == 0 ? most : std::min(most, maxmemory);
}

}  // namespace rk
