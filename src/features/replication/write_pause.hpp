// Makes a primary's stream stand still, so that a replica can catch up with it and take over with no write
// lost. While a WritePause lives, clients' writes are postponed, nothing expires or is evicted, and replicas
// are sent no PING. A transaction that is under way still runs to its end.
#pragma once

#include "redkite/engine/engine.hpp"

namespace rk {

class WritePause {
 public:
  // How many live: `engine.feature<WritePause::Count>()`.
  struct Count {
    explicit Count(Engine& /*engine*/) {}
    int value = 0;
  };

  // Flushes the journal, so that History::offset() covers every finished write.
  explicit WritePause(Engine& engine);
  WritePause(const WritePause&) = delete;
  ~WritePause();

 private:
  Engine& engine_;
  Count& count_;
  Subscription<&Guards::postpone> on_command_;
};

}  // namespace rk
