#pragma once

#include <cstdint>
#include <limits>

namespace rk {

// Milliseconds since the Unix epoch.
using UnixMs = int64_t;

// The deadline of what does not expire; later than every real one.
inline constexpr UnixMs kNever = std::numeric_limits<UnixMs>::max();

// The engine's only source of time, so that tests can supply their own.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual int64_t unix_us() const = 0;
  // For durations: it never jumps.
  virtual int64_t steady_ns() const = 0;
  // Like steady_ns, but it moves only every few milliseconds, and is much cheaper to read.
  virtual int64_t coarse_tick() const = 0;
  // How long this thread has had a processor. Reading it takes a system call.
  virtual int64_t thread_cpu_ns() const = 0;
};

const Clock& system_clock();

}  // namespace rk
