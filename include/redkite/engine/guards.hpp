// The reasons for which the server may be unable to run a command now. Clients see which error comes first,
// so the stages run in Redis's order, whenever each was switched on. docs/architecture/requests.md has the
// whole path. A listener judges by Call::flags, and listens only while it may have something to refuse.
#pragma once

#include "redkite/base/signal.hpp"
#include "redkite/base/status.hpp"

namespace rk {

class Call;

struct Guards {
  // How many listen at the stages that can refuse. It is usually none.
  size_t refuser_count = 0;

  // After ACL and before OOM: the command's keys are served by another node. It is asked again for each
  // command of a script, and on waking.
  Signal<Status(Call&)> redirect{refuser_count};

  // After OOM, in this order.
  Signal<Status(Call&)> failed_save{refuser_count};  // MISCONF
  Signal<Status(Call&)> failed_aof{refuser_count};   // MISCONF
  Signal<Status(Call&)> replication{refuser_count};  // NOREPLICAS on a primary, READONLY on a replica.
  Signal<Status(Call&)> stale{refuser_count};        // MASTERDOWN
  Signal<Status(Call&)> loading{refuser_count};      // LOADING
  Signal<Status(Call&)> busy{refuser_count};         // BUSY

  // Last, and only for a client's own command that nothing has refused. Set `postponed` to leave the command
  // unread until Dispatcher::resume_postponed. What is already under way cannot wait, and is never asked: the
  // commands of a transaction or script, and a woken command.
  Signal<void(const Call&, bool& postponed)> postpone;

  // Whether a write could be kept and passed on.
  Status check_write(Call& call) const {
    RK_TRY(failed_save(call));
    RK_TRY(failed_aof(call));
    return replication(call);
  }

  // Whether the data can be served at all.
  Status check_available(Call& call) const {
    RK_TRY(stale(call));
    RK_TRY(loading(call));
    return busy(call);
  }

  bool postpones(const Call& call) const {
    bool postponed = false;
    postpone(call, postponed);
    return postponed;
  }
};

}  // namespace rk
