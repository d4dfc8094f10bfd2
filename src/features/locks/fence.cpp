#include "features/locks/fence.hpp"

#include "features/locks/lock_value.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr std::string_view kAuxName = "redkite-fence";
// One forged or damaged token must not use up the counter for good.
constexpr int64_t kFurthestAheadUs = int64_t{24} * 3600 * 1'000'000;

}  // namespace

Fence::Fence(Engine& engine)
    : engine_(engine),
      on_save_(engine.feature<Durability>().save_aux,
               [this](RdbUse, rdb::AuxFields& fields) {
                 fields.emplace_back(kAuxName, NumberText(last_).view());
               }),
      on_aux_(engine.feature<Durability>().aux_loaded,
              [this](RdbUse, std::string_view name, std::string_view value) { follow_aux(name, value); }),
      on_load_(engine.feature<Durability>().data_loaded, [this] { follow_loaded_keys(); }),
      on_command_(
          engine.hooks.after_run, [this](Call& call, Status) { follow_replay(call); },
          engine.upkeep().suspended() ? Initially::kListening : Initially::kStopped),
      on_suspension_(engine.upkeep().suspensions_changed,
                     [this] { on_command_.listen(engine_.upkeep().suspended()); }) {}

void Fence::raise_to(int64_t token) {
  if (token <= engine_.clock.unix_us() + kFurthestAheadUs) last_ = std::max(last_, token);
}

void Fence::follow_aux(std::string_view name, std::string_view value) {
  if (name != kAuxName) return;
  raise_to(to_integer(value).value_or(0));
  file_had_counter_ = true;
}

// A file that Redis has saved keeps the locks, but not the counter.
void Fence::follow_loaded_keys() {
  if (std::exchange(file_had_counter_, false)) return;
  for (int db = 0; db < engine_.keyspace.database_count(); ++db) {
    engine_.keyspace.table(db).for_each([this](const Entry& entry) {
      if (const auto lock = Lock::in(entry)) raise_to(lock->token);
    });
  }
}

// An acquisition arrives as HSET key redkite-lock 1 owner x token n holds 1.
void Fence::follow_replay(const Call& call) {
  if (call.session().replays && call.arg_count() == 10 && call.command().name == "hset" &&
      call.arg(2) == Lock::kMarkField && call.arg(6) == Lock::kTokenField) {
    raise_to(to_integer(call.arg(7)).value_or(0));
  }
}

}  // namespace rk
