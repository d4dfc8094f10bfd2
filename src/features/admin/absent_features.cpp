// Clusters and modules, which redkite lacks. Clients probe for both, and get the answers of a Redis without
// them.

#include "features/admin/parts.hpp"

namespace rk {
namespace {

Status no_cluster(Call& /*call*/) {
  static constexpr Error kDisabled{"ERR This instance has cluster support disabled"};
  return kDisabled;
}

Status no_modules(Call& call) { return call.reply().array(0); }

constexpr std::string_view kRefuses = "Answers that this server is not part of a cluster.";
constexpr Command::Extras kVaries{.tips = tips::kVaries};

// clang-format off
constexpr Command kClusterCommands[] = {
    {"cluster", nullptr, min_words(2), 0, {}, "", kRefuses},
    {"cluster|info", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses, kVaries},
    {"cluster|myid", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses},
    {"cluster|nodes", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses, kVaries},
    {"cluster|reset", no_cluster, min_words(2), kAdmin | kNoScript | kWhileStale, {}, "[HARD | SOFT]", kRefuses},
    {"cluster|shards", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses, kVaries},
    {"cluster|slots", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses, kVaries},
    {"cluster|help", no_cluster, exactly(2), kAnyTime, {}, "", kRefuses},
};

constexpr Command kModuleCommands[] = {
    {"module", nullptr, min_words(2), 0, {}, "", "Answers that there are no modules."},
    {"module|list", no_modules, exactly(2), kAdmin | kNoScript, {},
     "", "Gives an empty list, since redkite has no modules.", {.tips = tips::kUnordered}},
    {"module|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_absent_features(Engine& engine) {
  engine.commands.add(Group::kCluster, kClusterCommands);
  engine.commands.add(Group::kServer, kModuleCommands);
}

}  // namespace rk
