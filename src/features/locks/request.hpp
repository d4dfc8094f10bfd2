// What LOCK.ACQUIRE or LOCK.MACQUIRE asks for.
#pragma once

#include "features/locks/lock_value.hpp"
#include "features/waiting/wait_option.hpp"

namespace rk {

struct LockTerms {
  LockMode mode;
  int64_t lease_ms = 0;
  std::optional<int64_t> keepalive_ms;
  bool reentrant = false;
};

struct LockRequest {
  Argv keys;  // Sorted and distinct. With several, the terms have only a lease.
  std::string_view owner;
  LockTerms terms;
  WaitOption wait;
};

}  // namespace rk
