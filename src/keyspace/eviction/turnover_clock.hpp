// The adaptive policy's clock. It ticks once a second, and also whenever it is told that a share of the cache
// has turned over. So it tells ages apart whether the cache turns over in a millisecond or in a month.
//
// To turn ticks back into seconds, it remembers the spans of time in which it ran fast. Between them, a tick
// is a second. Old spans are merged, so an idle time that reaches back into them is an estimate.
#pragma once

#include <cstdint>
#include <vector>

namespace rk {

class TurnoverClock {
 public:
  TurnoverClock(int64_t second, int64_t tick);

  // For the present second only.
  int64_t tick_now(int64_t second) const { return second + lead_; }
  void add_tick(int64_t second);

  int64_t second_at(int64_t tick) const { return translate(tick, &Moment::tick, &Moment::second); }
  int64_t tick_at(int64_t second) const { return translate(second, &Moment::second, &Moment::tick); }

 private:
  struct Moment {
    int64_t second;
    int64_t tick;
  };
  struct Span {
    Moment first;
    Moment last;
  };

  int64_t translate(int64_t value, int64_t Moment::*from, int64_t Moment::*to) const;
  void merge_two_spans(int64_t present_second);

  int64_t lead_;             // Ticks less seconds.
  std::vector<Span> spans_;  // Oldest first, and never empty.
};

}  // namespace rk
