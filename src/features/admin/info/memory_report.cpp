#include "features/admin/info/memory_report.hpp"

#include <algorithm>

#include "features/admin/clients/client_line.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

double ratio(size_t part, size_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<size_t>(whole, 1));
}

size_t slack_of(const Slab& slab) { return slab.held_bytes() - slab.live_bytes(); }

}  // namespace

StartupMemory::StartupMemory(Engine& engine)
    : bytes(memory::data_bytes()), on_start(engine.hooks.start, [this] { bytes = memory::data_bytes(); }) {}

MemoryReport::MemoryReport(Engine& engine)
    : used(memory::used_bytes()),
      peak(std::max(engine.stats.peak_memory_bytes, used)),
      startup(engine.feature<StartupMemory>().bytes),
      slab_slack(slack_of(memory::entries) + slack_of(memory::segments) + slack_of(memory::chunks)),
      transient(used - std::min(used, memory::data_bytes())) {
  const memory::Resident pages = memory::resident();
  resident = pages.bytes;
  resident_anonymous = pages.bytes - pages.file_bytes;
  engine.stats.note_memory(used, engine.now());
  for (int db = 0; db < engine.keyspace.database_count(); ++db) {
    key_tables += engine.keyspace.index_bytes(db);
    key_count += engine.keyspace.key_count(db);
  }
  clients = Buffer::spare_bytes();
  for (const auto& [id, session] : engine.sessions())
    (session->kind == ClientClass::kReplica ? replicas : clients) +=
        memory_bytes_of(*session) - session->output.lent_bytes();
}

double MemoryReport::dataset_percent() const {
  return 100 * ratio(dataset(), used - std::min(used, startup));
}

double MemoryReport::peak_percent() const { return 100 * ratio(used, peak); }

double MemoryReport::fragmentation_ratio() const { return ratio(resident, used); }

std::string human_bytes(size_t bytes) {
  if (bytes < 1024) return fmt::format("{}B", bytes);
  std::string_view units = "KMGTPE";
  double amount = ratio(bytes, 1024);
  for (; amount >= 1024; amount /= 1024) units.remove_prefix(1);
  return fmt::format("{:.2f}{}", amount, units.front());
}

}  // namespace rk
