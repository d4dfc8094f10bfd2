#include "features/cluster/routing/reach.hpp"

#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {

void Asked::for_each_key(FunctionRef<void(std::string_view key, uint16_t use)> visit) const {
  const auto visit_keys = [visit](const Command& each, Argv words) {
    if (each.extras.routing == Routing::kAnyNode) return;
    each.for_each_key(words, [&](size_t index, uint16_t use) { visit(words[index], use); });
  };
  if ((command.flags & kRunsQueue) == 0) return visit_keys(command, argv);
  static std::vector<std::string_view> words;  // Kept for its storage.
  const memory::ScratchScope scratch(words);
  session.transaction.for_each(words, visit_keys);
}

Reach reach_of(const Asked& asked) {
  Reach reach;
  asked.for_each_key([&reach](std::string_view key, uint16_t use) {
    const HashSlot slot = hash_slot_of(key);
    if (!reach.slot) reach.slot = slot;
    reach.crosses_slots |= slot != *reach.slot;
    reach.has_channels |= (use & use::kNotKey) != 0;
  });
  return reach;
}

}  // namespace rk::cluster
