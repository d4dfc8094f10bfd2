// What a command means by touching a key, as far as its row tells. This is how a cache is told from the
// queues, counters and locks beside it, for which it is normal to be absent or never to be looked up.
#pragma once

#include <cstdint>

namespace rk {
class Call;
}

namespace rk::insight {

struct Intent {
  // `call` is null between commands.
  static Intent of(const Call* call);

  // The client gets nothing out of such a write, unless it reads the key later.
  bool only_stores() const { return !reads_value && !claims_key; }

  uint64_t client_id = 0;
  bool reads_value = false;    // Its reply shows the value, as those of INCR and LPOP do.
  bool claims_key = false;     // It writes only if nobody else has, as SET NX and LOCK.ACQUIRE do.
  bool on_collection = false;  // The key is a list or the like, which is absent whenever it is empty.
};

}  // namespace rk::insight
