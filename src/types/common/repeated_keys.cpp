#include "types/common/repeated_keys.hpp"

#include <unordered_set>

#include "redkite/base/hash.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

Status refuse_absurd_repeats(Call& call, Argv keys) {
  static constexpr Error kTooManyRepeats{"ERR the same large value is named too many times"};
  constexpr size_t kFreeRepeats = 16;
  constexpr size_t kMostRepeatedBytes = size_t{256} << 20;
  if (keys.size() <= kFreeRepeats || call.session().replays) return kOk;
  std::unordered_set<std::string_view, StringHash> seen(keys.size());
  size_t repeats = 0;
  size_t bytes = 0;
  for (const std::string_view key : keys) {
    const ReadScope scope(call.keyspace());
    const Entry* entry = seen.insert(key).second ? nullptr : call.keyspace().find(call.db(), key);
    if (entry == nullptr) continue;
    bytes += entry->value_memory_bytes();
    if (++repeats > kFreeRepeats && bytes > kMostRepeatedBytes) return kTooManyRepeats;
  }
  return kOk;
}

}  // namespace rk
