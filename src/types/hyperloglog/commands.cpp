// PFADD, PFCOUNT and PFMERGE.

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "types/common/repeated_keys.hpp"
#include "types/hyperloglog/hyperloglog.hpp"

namespace rk {
namespace {

constexpr Event kPfAdd{"pfadd", kStringEvents};

struct HyperLogLogSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Setting<Bytes> sparse_max_bytes{owner, "hll-sparse-max-bytes", "3000", kLive,
                                  "Size at which a HyperLogLog turns dense."};
};

size_t max_sparse_bytes(const Call& call) {
  return *call.config().of<HyperLogLogSettings>().sparse_max_bytes;
}

Status merge_all_keys(Call& call, hyperloglog::Union& all) {
  RK_TRY(refuse_absurd_repeats(call, call.args_from(1)));
  for (const std::string_view key : call.args_from(1)) {
    const ReadScope scope(call.keyspace());
    const auto value = RK_TRY(call.read<String>(key));
    RK_TRY(all.merge(*value));
  }
  return kOk;
}

Status pfadd(Call& call) {
  auto value = RK_TRY(call.edit<String>(call.arg(1), kPfAdd));
  return call.reply().integer(RK_TRY(hyperloglog::add(*value, call.args_from(2), max_sparse_bytes(call))));
}

Status count_union(Call& call) {
  hyperloglog::Union all;
  RK_TRY(merge_all_keys(call, all));
  return call.reply().value(all.estimate());
}

Status pfcount(Call& call) {
  if (call.arg_count() > 2) return count_union(call);
  const auto seen = RK_TRY(call.read<String>(call.arg(1)));
  if (!seen.exists()) return call.reply().integer(0);
  if (const auto cached = RK_TRY(hyperloglog::cached_estimate(*seen))) return call.reply().value(*cached);
  // The estimate is kept in the string, where GET shows it, so replicas must keep it too.
  auto value = RK_TRY(call.edit<String>(call.arg(1), event::kNone));
  const uint64_t estimate = RK_TRY(hyperloglog::refresh_estimate(*value));
  call.replay_as_typed();
  return call.reply().value(estimate);
}

Status pfmerge(Call& call) {
  hyperloglog::Union all;
  RK_TRY(merge_all_keys(call, all));
  auto target = RK_TRY(call.edit<String>(call.arg(1), kPfAdd));
  all.store(*target, max_sparse_bytes(call));
  return call.reply().ok();
}

// Redis and Valkey log the subcommands that have turned a value dense: TODENSE and GETREG.
Status replay_pfdebug(Call& call) {
  auto value = RK_TRY(call.edit<String>(call.arg(2), event::kNone));
  if (value.exists()) RK_TRY(hyperloglog::make_dense(*value));
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"pfadd", pfadd, min_words(2), kWrite | kGrows | kFast, {key(use::kInsert)},
     "key [element ...]", "Adds elements to a HyperLogLog."},
    {"pfcount", pfcount, min_words(2), kRead | kMayReplicate | kQuick, {keys(use::kRW | use::kAccesses)},
     "key [key ...]", "Estimates how many distinct elements some HyperLogLogs have seen."},
    {"pfmerge", pfmerge, min_words(2), kWrite | kGrows, {key(use::kInsert | use::kAccesses), keys(use::kRead, 2)},
     "destination [source ...]", "Merges several HyperLogLogs into one."},
};

constexpr Command kReplayOnlyCommands[] = {
    {"pfdebug", replay_pfdebug, exactly(3), kWrite | kGrows, {key(use::kUpdate, 2)},
     "<TODENSE | GETREG> key", "Turns a HyperLogLog dense."},
};
// clang-format on

}  // namespace

void install_hyperloglogs(Engine& engine) {
  engine.commands.add(Group::kHyperLogLog, kCommands);
  engine.commands.add_replay_only(Group::kHyperLogLog, kReplayOnlyCommands);
}

}  // namespace rk
