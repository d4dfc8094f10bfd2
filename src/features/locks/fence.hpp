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
    last_ = std::max(last_ + 1, clock_.unix_us());
    return last_;
  }
  int64_t last() const { return last_; }
  void raise_to(int64_t token);

 private:
  const Clock& clock_;
  int64_t last_ = 0;
  Subscription<&Durability::save_aux> on_save_;
  Subscription<&Durability::aux_loaded> on_aux_;
};

}  // namespace rk
