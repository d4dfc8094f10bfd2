#include "redkite/base/time.hpp"

#include <ctime>

namespace rk {
namespace {

class SystemClock final : public Clock {
 public:
  int64_t unix_us() const override { return read_ns(CLOCK_REALTIME) / 1000; }
  int64_t thread_cpu_ns() const override { return read_ns(CLOCK_THREAD_CPUTIME_ID); }
  int64_t steady_ns() const override { return read_ns(CLOCK_MONOTONIC); }
  int64_t coarse_tick() const override { return read_ns(CLOCK_MONOTONIC_COARSE); }

 private:
  static int64_t read_ns(clockid_t id) {
    timespec time;
    clock_gettime(id, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }
};

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

}  // namespace rk
