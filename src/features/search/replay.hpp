// How commands that change no key reach the AOF and replicas.
#pragma once

#include <vector>

#include "redkite/engine/call.hpp"

namespace rk::search {

// Counts a change, and passes the command's arguments on under the name that Redis uses in its own stream.
// Those forms do nothing if their work is already done.
inline void replay_under(Call& call, std::string_view name) {
  call.keyspace().count_changes(1);
  if (!call.wants_replay()) return;
  std::vector<std::string_view> words(call.argv().begin(), call.argv().end());
  words[0] = name;
  call.replay_words(words);
}

}  // namespace rk::search
