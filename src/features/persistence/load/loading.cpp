#include "features/persistence/load/loading.hpp"

#include "redkite/engine/call.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

Status refuse_while_loading(const Call& call) {
  static constexpr Error kLoading{"LOADING Redis is loading the dataset in memory"};
  return (call.flags() & kWhileLoading) != 0 ? kOk : Status(kLoading);
}

}  // namespace

Loading::Loading(Engine& engine)
    : engine_(engine),
      was_loading_(std::exchange(engine.feature<Durability>().loading, true)),
      on_admit_(engine.guards.loading, refuse_while_loading) {
  engine_.upkeep().suspend();
}

Loading::~Loading() {
  engine_.feature<Durability>().loading = was_loading_;
  engine_.upkeep().resume();
}

}  // namespace rk
