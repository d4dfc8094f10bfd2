// `redkite-server --check`: verifies a snapshot or an AOF, and changes no file.

#include "features/persistence/aof/manifest.hpp"
#include "features/persistence/function_sources.hpp"
#include "features/persistence/install.hpp"
#include "features/persistence/load/data_load.hpp"
#include "features/persistence/parts.hpp"

namespace rk {
namespace {

Path manifest_in(const Path& folder) {
  std::vector<Path> found;
  for (const auto& listed : std::filesystem::directory_iterator(folder)) {
    const Path& file = listed.path();
    if (file.extension() == ".manifest" && !file.filename().string().starts_with("temp-"))
      found.push_back(file);
  }
  if (found.size() == 1) return found[0];
  throw std::runtime_error(
      fmt::format("{}: it holds {} manifests; name one file", folder.string(), found.size()));
}

std::vector<Path> files_at(const Disk& disk, Path path) {
  if (is_directory(path)) path = manifest_in(path);
  if (path.extension() != ".manifest") return {path};
  return Manifest::read(disk, path).files_in(path.parent_path());
}

}  // namespace

std::string check_files(Engine& engine, const std::string& path) {
  keep_functions_without_lua(engine);
  // A snapshot file reads as an AOF with no commands.
  DataLoad load(engine, files_at(engine.feature<Disk>(), path), RdbUse::kAofBase);
  while (load.step()) {
  }
  if (const auto& tail = load.torn_tail) {
    throw std::runtime_error(
        fmt::format("{}: offset {}: it ends inside a command or transaction. A start cuts off these {} bytes",
                    tail->file.string(), tail->offset, tail->size));
  }
  size_t keys = 0;
  for (int db = 0; db < engine.keyspace.database_count(); ++db) keys += engine.keyspace.key_count(db);
  return fmt::format("{} is sound. Bytes: {}, keys: {}, function libraries: {}", path, load.total_bytes, keys,
                     engine.feature<FunctionSources>().all().size());
}

}  // namespace rk
