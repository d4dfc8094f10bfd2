// The one stream of writes that the AOF and replicas share, as RESP commands. The effects of one command,
// transaction or script are wrapped in MULTI and EXEC if there are several. With no listener nothing is
// recorded, and the offset stands still.
#pragma once

#include <cstdint>
#include <string_view>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/signal.hpp"
#include "redkite/resp/argv.hpp"

namespace rk {

class Journal {
 public:
  // For a command that means the same in every database.
  static constexpr int kAnyDatabase = -1;

  // Whole units, at the end of each loop turn and before any reply of that turn leaves.
  Signal<void(std::string_view bytes)> flushed;

  bool active() const { return flushed.heard(); }
  // Bytes recorded so far, flushed or not.
  int64_t offset() const { return flushed_bytes_ + static_cast<int64_t>(pending_.size()); }
  bool has_pending() const { return finished_bytes() > 0; }

  void record(int db, Argv words);
  // One command that is RESP already.
  void record_encoded(int db, std::string_view command);
  // Whole units from a primary, which start in one database and may leave another selected.
  void forward(int first_db, std::string_view bytes, int last_db);

  // Units nest; only the outermost counts.
  void begin_unit() {
    if (depth_++ == 0) unit_effects_ = 0;
  }
  void end_unit() {
    RK_DCHECK(depth_ > 0);
    if (--depth_ == 0 && unit_effects_ > 1) close_transaction();
  }
  bool inside_unit() const { return depth_ > 0; }

  // Passes on everything but an unfinished unit.
  void flush();
  // Flushes, and makes the next command select its database: a new reader may start here.
  void cut();

  // A session whose last write ends beyond this offset gets no replies. The AOF lowers it while it is behind.
  int64_t replies_allowed_until = INT64_MAX;

 private:
  size_t finished_bytes() const { return depth_ > 0 && unit_effects_ > 0 ? unit_start_ : pending_.size(); }
  void begin_effect(int db);
  void close_transaction();

  Buffer pending_;
  int64_t flushed_bytes_ = 0;
  int selected_db_ = kAnyDatabase;
  int depth_ = 0;
  int unit_effects_ = 0;
  size_t unit_start_ = 0;
};

}  // namespace rk
