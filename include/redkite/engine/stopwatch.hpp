// Times commands without reading the clock around each. A series of quick commands shares one
// reading, divided evenly. After each, a look at the much cheaper coarse clock shows whether it was slow
// after all, and then it gets the time to itself. Other commands are timed one by one, as all are when a
// threshold is too fine for the coarse clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rk {

class Call;
class Clock;
class Engine;
struct CommandStats;

class Stopwatch {
 public:
  explicit Stopwatch(Engine& engine);
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch() { pause(); }

  void before(const Call& call);
  // Returns whether the clock has moved on noticeably.
  bool after(Call& call);
  // Call before time that is no command's.
  void pause();

 private:
  void charge_series(int64_t elapsed_ns);
  int64_t lap_ns();
  bool is_quick(const Call& call) const;

  Engine& engine_;
  const Clock& clock_;
  bool precise_;
  bool started_ = false;
  int64_t lap_start_ns_ = 0;
  int64_t coarse_tick_ = 0;
  size_t series_size_ = 0;
  std::array<CommandStats*, 128> series_;
};

}  // namespace rk
