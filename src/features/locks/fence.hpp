// The one counter behind fencing tokens. It only rises: with the clock, past the counter in a loaded file,
// and past the token of every lock that LockIndex sees arrive.
#pragma once

#include "features/persistence/durability.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Fence {
 public:
  explicit Fence(Engine& engine);

  int64_t next() {
    last_ = std::max(last_ + 1, reading());
    return last_;
  }
  int64_t last() const { return last_; }
  void raise_to(int64_t token);

  // No token so far is larger.
  int64_t reading() const { return std::max(last_, clock_.unix_us() + lead_us_); }
  // Takes another server's reading. That one rises with its own clock, so from now on ours does too.
  void keep_up_with(int64_t reading);
  // Whether it knows of any token, here or on another server.
  bool is_in_use() const { return last_ != 0 || follows_others_; }

 private:
  const Clock& clock_;
  int64_t last_ = 0;
  int64_t lead_us_ = 0;  // Over the clock.
  bool follows_others_ = false;
  Subscription<&Durability::save_aux> on_save_;
  Subscription<&Durability::aux_loaded> on_aux_;
};

}  // namespace rk
