// MEMORY.

#include "redkite/base/memory/memory.hpp"

#include <algorithm>

#include "features/admin/info/memory_report.hpp"
#include "features/admin/parts.hpp"
#include "redkite/base/memory/spare_blocks.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

// Collections know their size, so SAMPLES is only checked.
Status memory_usage(Call& call) {
  for (Args args(call.args_from(3)); args.more();) {
    if (!args.take("SAMPLES", 1) || RK_TRY(parse_integer(args.next())) < 0) return err::kSyntax;
  }
  const Entry* entry = call.keyspace().find(call.db(), call.arg(2));
  if (entry == nullptr) return call.reply().null();
  constexpr size_t kTableSlotBytes = sizeof(Entry*) + 1;  // A pointer and its tag.
  const size_t box_bytes = entry->box_bytes();
  // A compressed value counts as its plain copy: its real size would tell what its dictionary holds.
  return call.reply().value(kTableSlotBytes + Slab::size_taken(entry, entry->total_size()) + box_bytes);
}

Status memory_stats(Call& call) {
  const MemoryReport report(call.engine());
  Reply& reply = call.reply();
  const Reply::Open fields = reply.open();
  size_t field_count = 0;
  const auto add = [&](std::string_view name, auto value) {
    reply.field(name, value);
    ++field_count;
  };
  add("peak.allocated", report.peak);
  add("total.allocated", report.used);
  add("startup.allocated", report.startup);
  add("clients.slaves", report.replicas);
  add("clients.normal", report.clients);
  add("transient.buffers", memory::transient_bytes(memory::Transient::kBuffers));
  add("transient.old-values", memory::transient_bytes(memory::Transient::kOldValues));
  add("transient.garbage", memory::transient_bytes(memory::Transient::kGarbage));
  for (int db = 0; db < call.keyspace().database_count(); ++db) {
    if (call.keyspace().key_count(db) == 0) continue;
    reply.bulk(fmt::format("db.{}", db));
    reply.map(2);
    reply.field("overhead.hashtable.main", call.keyspace().index_bytes(db));
    reply.field("overhead.hashtable.expires", 0);  // Deadlines are inside the entries.
    ++field_count;
  }
  add("overhead.total", report.overhead());
  add("keys.count", report.key_count);
  add("keys.bytes-per-key",
      report.key_count == 0 ? 0 : (report.dataset() + report.key_tables) / report.key_count);
  add("dataset.bytes", report.dataset());
  add("dataset.percentage", report.dataset_percent());
  add("peak.percentage", report.peak_percent());
  add("allocator-fragmentation.bytes", report.slab_slack);
  add("fragmentation", report.fragmentation_ratio());
  add("fragmentation.bytes", report.fragmentation_bytes());
  call.engine().hooks.memory_stats(add);
  return reply.close(fields, field_count, Reply::Shape::kMap);
}

Status memory_doctor(Call& call) {
  const MemoryReport report(call.engine());
  const auto limit = static_cast<size_t>(*call.config().maxmemory);
  const size_t much = std::max(size_t{32} << 20, report.used / 2);
  std::string findings;
  if (report.resident > report.used + much) {
    findings +=
        fmt::format("The process holds {} but uses {}; its peak use was {}. MEMORY PURGE may return some.\n",
                    human_bytes(report.resident), human_bytes(report.used), human_bytes(report.peak));
  }
  if (report.clients > much) {
    findings += fmt::format(
        "Clients' buffers take {}. CLIENT LIST shows whose (tot-mem); maxmemory-clients caps them.\n",
        human_bytes(report.clients));
  }
  if (report.replicas > much)
    findings +=
        fmt::format("Replicas have yet to read {}. Check their links.\n", human_bytes(report.replicas));
  if (limit != 0 && report.used > limit / 10 * 9) {
    findings +=
        fmt::format("{} of maxmemory's {} are in use, and the policy is {}.\n", human_bytes(report.used),
                    human_bytes(limit), call.config().maxmemory_policy.print());
  }
  return call.reply().verbatim(findings.empty() ? "Memory looks healthy.\n" : findings);
}

Status memory_malloc_stats(Call& call) {
  const auto describe = [](std::string_view name, const Slab& slab) {
    return fmt::format("{}: {} bytes in use, in pages of {} bytes\n", name, slab.live_bytes(),
                       slab.held_bytes());
  };
  return call.reply().verbatim(describe("Slab of keys", memory::entries) +
                               describe("Slab of tables", memory::segments) +
                               describe("Slab of collections", memory::chunks) +
                               fmt::format("Heap: {} bytes in use\n", heap::used_bytes()));
}

Status memory_purge(Call& call) {
  Buffer::drop_spares();
  while (memory::return_some_pages() || spare_blocks::return_some()) {
  }
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"memory", nullptr, min_words(2), 0, {}, "", "Reports where the memory is."},
    {"memory|usage", memory_usage, min_words(3), kRead | kQuick, {key(use::kPeek, 2)},
     "key [SAMPLES count]", "Gives the bytes that a key and its value take."},
    {"memory|stats", memory_stats, exactly(2), 0, {},
     "", "Breaks the memory down by use.", {.tips = tips::kShardReport}},
    {"memory|doctor", memory_doctor, exactly(2), 0, {},
     "", "Names any memory problems, in words.", {.tips = tips::kShardReport}},
    {"memory|malloc-stats", memory_malloc_stats, exactly(2), 0, {},
     "", "Gives the allocators' figures.", {.tips = tips::kShardReport}},
    {"memory|purge", memory_purge, exactly(2), 0, {},
     "", "Frees spare buffers and gives empty pages back to the system.",
     {.tips = tips::kEveryShard}},
    {"memory|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void install_memory_commands(Engine& engine) { engine.commands.add(Group::kServer, kCommands); }

}  // namespace rk
