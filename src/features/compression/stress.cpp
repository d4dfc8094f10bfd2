#include "features/compression/stress.hpp"

#include "features/compression/compression.hpp"
#include "redkite/config/config.hpp"

namespace rk::compression {

Stress::Stress(Engine& engine)
    : keyspace_(engine.keyspace),
      settings_(engine.config.of<CompressionSettings>()),
      compressor_(engine.feature<Compression>().compressor()),
      on_plain_(keyspace_.signals.left_plain,
                [this](int db, uint64_t hash, const Entry&) { written_.emplace_back(db, hash); }),
      on_load_(keyspace_.signals.loading, std::bind_front(&Stress::compress, this)),
      on_run_(engine.hooks.after_run, [this](const Call&, const Status&) { compress_written(); }) {}

void Stress::compress(Keyspace& keyspace, int db, uint64_t hash) {
  Entry* entry = keyspace.find_by_hash(db, hash);
  if (entry != nullptr && *settings_.enabled) compressor_.compress({keyspace, db, hash, *entry});
  compressor_.collect_trainings();
}

void Stress::compress_written() {
  for (const auto& [db, hash] : written_) compress(keyspace_, db, hash);
  written_.clear();
}

}  // namespace rk::compression
