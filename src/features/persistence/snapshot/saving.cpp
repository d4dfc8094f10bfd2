#include "features/persistence/snapshot/saving.hpp"

#include "features/persistence/function_sources.hpp"
#include "features/persistence/key_use.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

rdb::FileWriter::Plan plan_rdb(Engine& engine, RdbUse use) {
  constexpr size_t kIdDigits = 16;
  engine.journal.cut();
  rdb::FileWriter::Plan plan{
      .most_compressed_bytes = *engine.config.rdbcompression ? SIZE_MAX : 0,
      .checksum = *engine.config.rdbchecksum,
      .formats = &engine.keyspace.types.formats(),
      .aux = {{"redis-ver", std::string(kRedisVersion)},
              {"redkite-ver", std::string(redkite_version())},
              {"redkite-id", secure_random_hex(kIdDigits)},  // So that no two files have one fingerprint.
              {"ctime", std::to_string(engine.now() / 1000)},
              {"used-mem", std::to_string(memory::used_bytes())},
              {"aof-base", use == RdbUse::kAofBase ? "1" : "0"}},
      .functions = engine.feature<FunctionSources>().texts(),
  };
  engine.feature<Durability>().save_aux(use, plan.aux);
  for (int db = 0; db < engine.keyspace.database_count(); ++db) {
    plan.sizes.push_back({engine.keyspace.key_count(db), engine.keyspace.timed_key_count(db)});
  }
  return plan;
}

void save_rdb_now(Engine& engine, RdbUse use, const Path& path) {
  constexpr size_t kWriteBytes = size_t{256} * 1024;
  Replacement file(engine.feature<Disk>(), path);
  rdb::FileWriter writer(plan_rdb(engine, use));
  const auto write_until_below = [&](size_t ready_bytes) {
    while (writer.ready_bytes() >= ready_bytes)
      writer.drain_some([&](std::string_view bytes) { file.write(bytes); });
  };
  const Keyspace& keyspace = engine.keyspace;
  for (int db = 0; db < keyspace.database_count(); ++db) {
    keyspace.for_each(db, [&](const Entry& entry) {
      writer.add(*PlainEntry(entry), {db, entry.deadline(), use_of(keyspace, entry)});
      write_until_below(kWriteBytes);
    });
  }
  writer.finish();
  write_until_below(1);
  if (const auto header = writer.revised_header()) file.overwrite_start(*header);
  file.commit();
}

std::string keyless_rdb(std::vector<std::string> functions) {
  const rdb::ValueFormats no_formats;
  rdb::FileWriter writer({.formats = &no_formats,
                          .aux = {{"redis-ver", std::string(kRedisVersion)}},
                          .functions = std::move(functions)});
  writer.finish();
  std::string file;
  while (writer.ready_bytes() > 0) writer.drain_some([&file](std::string_view bytes) { file += bytes; });
  return file;
}

}  // namespace rk
