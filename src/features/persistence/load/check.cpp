// `redkite-server --check`: verifies a snapshot or an AOF, and with `--repair` keeps what precedes its first
// fault.

#include <algorithm>

#include <fcntl.h>

#include "features/persistence/aof/manifest.hpp"
#include "features/persistence/claim.hpp"
#include "features/persistence/function_sources.hpp"
#include "features/persistence/install.hpp"
#include "features/persistence/load/data_load.hpp"
#include "features/persistence/parts.hpp"
#include "features/persistence/snapshot/saving.hpp"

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

// What the user has named.
struct Subject {
  std::optional<Path> manifest;
  std::vector<Path> files;
};

Subject subject_at(const Disk& disk, Path path) {
  path = is_directory(path) ? manifest_in(path) : path;
  if (path.extension() != ".manifest") return {.files = {path}};
  return {path, Manifest::read(disk, path).files_in(path.parent_path())};
}

std::string describe_tail(const DataLoad::TornTail& tail) {
  return fmt::format("{}: offset {}: it ends inside a command or transaction", tail.file.string(),
                     tail.offset);
}

struct Fault {
  DataLoad::Position position;
  std::string description;
};

std::optional<Fault> find_first_fault(Engine& engine, const std::vector<Path>& files) {
  DataLoad load(engine, files, RdbUse::kAofBase);
  load.step_by_record();
  try {
    while (load.step()) {
    }
  } catch (const std::runtime_error& error) {
    return Fault{load.position(), error.what()};
  }
  const auto& tail = load.torn_tail;
  if (!tail) return std::nullopt;
  const size_t index = std::ranges::find(files, tail->file) - files.begin();
  return Fault{{.file_index = index, .offset = tail->offset, .is_in_rdb = false}, describe_tail(*tail)};
}

void refuse_if_in_use(const Disk& disk, const Path& file) {
  if (is_open_for_writing(file) || !Claim::take(disk, absolute(file).parent_path(), file.filename().string()))
    throw std::runtime_error(fmt::format("{}: a server is using it. Stop that first", file.string()));
}

// Gives the file a second name, which still has these bytes once the first has been replaced.
Path keep_original(const Disk& disk, const Path& file) {
  Path kept = name_for_unloaded(file);
  std::error_code no_link;
  create_hard_link(file, kept, no_link);
  if (no_link) {
    copy_file(file, kept);
    File(disk, kept, O_RDONLY).sync();
  }
  return kept;
}

void cut_commands(const Disk& disk, const Path& file, size_t offset) {
  Replacement shorter(disk, file);
  shorter.write(MappedFile(disk, file).bytes().substr(0, offset));
  shorter.commit();
}

// It is saved anew, since its old fields would claim that it holds all the data of an AOF or of a primary.
void cut_rdb(Engine& engine, const Path& file, size_t offset) {
  constexpr std::string_view kEndWithNoChecksum{"\xFF\0\0\0\0\0\0\0\0", 9};
  const MappedFile damaged(engine.feature<Disk>(), file);
  RdbLoad load(engine, RdbUse::kAofBase, offset);
  load.read_some(damaged.bytes(), offset);
  load.read_some(kEndWithNoChecksum, SIZE_MAX);
  load.install();
  save_rdb_now(engine, RdbUse::kAofBase, file);
}

// A snapshot file may now have writes that the AOF lacks, so a start must not replace it.
void stop_claiming_dump(const Disk& disk, const Path& manifest_path) {
  Manifest manifest = Manifest::read(disk, manifest_path);
  if (manifest.notes.holds_dump.empty()) return;
  manifest.notes.holds_dump.clear();
  manifest.write(disk, manifest_path);
}

}  // namespace

std::string check_files(Engine& engine, const std::string& path) {
  keep_functions_without_lua(engine);
  // A snapshot file reads as an AOF with no commands.
  DataLoad load(engine, subject_at(engine.feature<Disk>(), path).files, RdbUse::kAofBase);
  while (load.step()) {
  }
  if (const auto& tail = load.torn_tail)
    throw std::runtime_error(
        fmt::format("{}. A start cuts off these {} bytes", describe_tail(*tail), tail->size));
  return fmt::format("{} is sound. Bytes: {}, keys: {}, function libraries: {}", path, load.total_bytes,
                     engine.keyspace.total_key_count(), engine.feature<FunctionSources>().all().size());
}

std::string repair_files(Engine& engine, const std::string& path) {
  keep_functions_without_lua(engine);
  const Disk& disk = engine.feature<Disk>();
  const Subject subject = subject_at(disk, path);
  for (const Path& file : subject.files) refuse_if_in_use(disk, file);
  const std::optional<Fault> fault = find_first_fault(engine, subject.files);
  if (!fault) return check_files(engine, path);
  const DataLoad::Position cut = fault->position;
  if (cut.file_index == 0 && cut.offset == 0)
    throw std::runtime_error(fault->description +
                             ". Nothing precedes this fault, so no file has been changed");

  std::string report = fault->description + '\n';
  if (subject.manifest) stop_claiming_dump(disk, *subject.manifest);
  // Later files rest on what is lost. They are emptied first, so that an interruption leaves no gap.
  for (size_t i = subject.files.size(); i-- > cut.file_index;) {
    const Path& file = subject.files[i];
    const uint64_t size = file_size(file);
    if (size == 0) continue;
    const size_t offset = i == cut.file_index ? cut.offset : 0;
    const Path kept = keep_original(disk, file);
    if (i == cut.file_index && cut.is_in_rdb) {
      cut_rdb(engine, file, offset);
    } else {
      cut_commands(disk, file, offset);
    }
    report += fmt::format("Dropped the last {} of the {} bytes of {}. The original is {}\n", size - offset,
                          size, file.string(), kept.string());
  }
  if (cut.is_in_rdb) report += "No checksum vouches for the keys that remain, so a value may have changed\n";
  return report + check_files(engine, path);
}

}  // namespace rk
