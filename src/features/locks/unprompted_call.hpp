// A write that no client has just asked for: a renewal, a hand-over by message, or a shift of leases. It is a
// Call on a session of the server's own, so that it edits and replicates exactly as a command does.
#pragma once

#include <array>

#include "redkite/engine/call.hpp"

namespace rk {

// Its effects replicate as one unit.
class UnpromptedCall {
 public:
  UnpromptedCall(Engine& engine, int db, std::string_view key);
  UnpromptedCall(const UnpromptedCall&) = delete;
  ~UnpromptedCall();

  Call& operator*() { return call_; }

 private:
  struct Caller;
  UnpromptedCall(Engine& engine, Caller& caller, std::string_view key);

  std::array<std::string_view, 4> words_;  // As many as the row needs.
  Call call_;
};

}  // namespace rk
