#include "features/replication/write_pause.hpp"

#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

void postpone_writes(const Call& call, bool& postponed) {
  postponed |= (call.flags() & (kWrite | kMayReplicate)) != 0 && call.session().kind != ClientClass::kReplica;
}

}  // namespace

WritePause::WritePause(Engine& engine)
    : engine_(engine), count_(engine.feature<Count>()), on_command_(engine.guards.postpone, postpone_writes) {
  ++count_.value;
  engine.upkeep().suspend();
  engine.journal.flush();
}

WritePause::~WritePause() {
  --count_.value;
  on_command_.stop();
  engine_.upkeep().resume();
  engine_.dispatcher.resume_postponed();
}

}  // namespace rk
