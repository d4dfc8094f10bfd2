// CLIENT PAUSE. While it lasts the data stands still, so nothing expires or is evicted either.

#include "features/admin/parts.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

class Pause {
 public:
  explicit Pause(Engine& engine)
      : engine_(engine),
        timer_(engine.scheduler, [this] { end(); }),
        on_admit_(engine.guards.postpone, std::bind_front(&Pause::postpone, this), Initially::kStopped) {}

  // Pauses add up to the longest and the strictest of them.
  void extend(int64_t duration_ms, bool reads_too) {
    if (!active_) {
      active_ = true;
      engine_.upkeep().suspend();
    }
    holds_reads_ |= reads_too;
    ends_at_ = std::max(ends_at_, engine_.now() + duration_ms);
    timer_.start(ends_at_ - engine_.now());
    on_admit_.start();
  }

  void end() {
    if (!active_) return;
    active_ = false;
    holds_reads_ = false;
    ends_at_ = 0;
    timer_.cancel();
    on_admit_.stop();
    engine_.upkeep().resume();
    engine_.dispatcher.resume_postponed();
  }

 private:
  void postpone(const Call& call, bool& postponed) const {
    if (call.session().kind == ClientClass::kReplica) return;
    postponed |= holds_reads_ || (call.flags() & (kWrite | kMayReplicate)) != 0;
  }

  Engine& engine_;
  bool active_ = false;
  bool holds_reads_ = false;
  UnixMs ends_at_ = 0;
  Timer timer_;
  Subscription<&Guards::postpone> on_admit_;
};

Status client_pause(Call& call) {
  static constexpr Error kBadMode{"ERR CLIENT PAUSE mode must be WRITE or ALL"};
  if (call.arg_count() > 4) return too_many_arguments(call);
  Args args(call.args_from(3));
  const bool reads_too = !args.more() || args.take("ALL");
  if (!reads_too && !args.take("WRITE")) return kBadMode;
  const int64_t duration_ms = RK_TRY(parse_timeout_ms(call.arg(2), call.now()));
  call.engine().feature<Pause>().extend(duration_ms, reads_too);
  return call.reply().ok();
}

Status client_unpause(Call& call) {
  call.engine().feature<Pause>().end();
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"client|pause", client_pause, min_words(3), kOperatorOnly, {},
     "milliseconds [WRITE | ALL]", "Holds back clients' commands, or just their writes."},
    {"client|unpause", client_unpause, exactly(2), kOperatorOnly, {}, "", "Ends a pause early."},
};
// clang-format on

}  // namespace

void install_pause(Engine& engine) { engine.commands.add(Group::kConnection, kCommands); }

}  // namespace rk
