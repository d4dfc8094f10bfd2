#include "features/insight/traffic/intent.hpp"

#include <algorithm>

#include "features/locks/group.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"

namespace rk::insight {
namespace {

bool shows_value(const KeySpec& key) {
  return (key.use & (use::kAccesses | use::kVariable)) == use::kAccesses;
}

bool is_on_collection(const CommandEntry& command) {
  constexpr Categories kCollections = category::kList | category::kSet | category::kSortedSet |
                                      category::kStream | category::kGeo | category::kBitmap |
                                      category::kHyperLogLog | category::kArray;
  return (command.categories & kCollections) != 0 || command.group->category == "bloom" ||
         command.group->category == "cuckoo";
}

bool is_claim(const Call& call) {
  constexpr size_t kFirstOption = 3;
  const CommandEntry& command = call.command();
  if (command.is_in(kLockGroup)) return (command.flags & kBlocks) != 0;
  if (!command.is_in(Group::kString)) return false;
  if (command.keys[0].use == use::kCreate) return true;
  const auto is_nx = [](std::string_view word) { return equals_ignoring_case(word, "NX"); };
  return (command.keys[0].use & use::kVariable) != 0 && call.arg_count() > kFirstOption &&
         std::ranges::any_of(call.args_from(kFirstOption), is_nx);
}

}  // namespace

Intent Intent::of(const Call* call) {
  if (call == nullptr) return {};
  return {.client_id = call->session().id,
          .reads_value = std::ranges::any_of(call->command().keys, shows_value),
          .claims_key = is_claim(*call),
          .on_collection = is_on_collection(call->command())};
}

}  // namespace rk::insight
