#include "features/persistence/aof/aof_folder.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>

#include "features/persistence/claim.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/system_call.hpp"

namespace rk {
namespace {

namespace fs = std::filesystem;

// After a manifest with no increment, their numbers start again. So a name in the history, whose file is long
// gone, may come back into use, and must not be removed a second time.
Manifest without_reused_history(Manifest manifest) {
  const std::vector<Path> in_use = manifest.files_in({});
  std::erase_if(manifest.history, [&in_use](const Manifest::Part& part) {
    return std::ranges::count(in_use, Path(part.name)) > 0;
  });
  return manifest;
}

}  // namespace

AofFolder::AofFolder(const Disk& disk, Path path, std::string stem, Path single_file)
    : disk_(&disk), path_(std::move(path)), stem_(std::move(stem)), single_file_(std::move(single_file)) {}

void AofFolder::read_manifest() {
  manifest =
      exists(manifest_path()) ? without_reused_history(Manifest::read(*disk_, manifest_path())) : Manifest();
}

void AofFolder::write_manifest(const Manifest& next) {
  if (!exists(manifest_path()) || MappedFile(*disk_, manifest_path()).bytes() != next.text()) {
    next.write(*disk_, manifest_path());
  }
  manifest = next;
}

std::optional<Manifest> AofFolder::manifest_if_sound() const {
  try {
    return Manifest::read(*disk_, manifest_path());
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Manifest::Notes AofFolder::notes() const { return manifest_if_sound().value_or(Manifest()).notes; }

// Bases and increments that no manifest explains. A lone draft shows that their AOF was never finished.
std::vector<Path> AofFolder::orphaned_files() const {
  std::vector<Path> files;
  if (is_present(draft_path()) && !is_present(manifest_path())) return files;
  std::error_code unreadable;
  for (const auto& file : fs::directory_iterator(path_, unreadable)) {
    const std::string name = file.path().filename();
    // Less the three endings of a name such as "appendonly.aof.1.base.rdb".
    const bool is_part = name == stem_ || file.path().stem().stem().stem() == stem_;
    if (is_part && file.is_regular_file() && file.file_size() > 0) files.push_back(file.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Path> AofFolder::files_on_disk() const {
  const std::optional<Manifest> sound = manifest_if_sound();
  std::vector<Path> files = sound ? sound->files_in(path_) : orphaned_files();
  if (!sound) files.push_back(manifest_path());
  // Beside a manifest that does not list it, the single file is no part of the AOF.
  const bool lists_single = sound && files[0].filename() == stem_ && !is_present(files[0]);
  if (!sound || lists_single) files.push_back(single_file_);
  std::erase_if(files, [](const Path& file) { return !is_present(file); });
  // Even with all its files gone, a manifest says that there was data.
  if (files.empty() && sound) files.push_back(manifest_path());
  return files;
}

std::string AofFolder::fingerprint() const { return fingerprint_of(files_on_disk()); }

bool AofFolder::is_being_written() const { return std::ranges::any_of(files_on_disk(), is_open_for_writing); }

std::vector<Path> AofFolder::files_to_load() const {
  std::vector<Path> files = manifest.files_in(path_);
  if (is_present(single_file_)) {
    if (files.empty()) return {single_file_};
    // Redis 7 lists it before it has moved it in.
    if (files[0].filename() == stem_ && !exists(files[0])) files[0] = single_file_;
  }
  if (!files.empty()) return files;
  const std::vector<Path> orphans = orphaned_files();
  if (orphans.empty()) return files;
  throw std::runtime_error(
      fmt::format("{} is missing, so nothing says how to load {}. Restore it, or move the "
                  "folder away to start without the AOF",
                  manifest_path().string(), orphans.front().string()));
}

void AofFolder::create() {
  if (!is_directory(path_)) {
    checked(mkdir(path_.c_str(), S_IRWXU), "cannot create " + path_.string());
    sync_folder(*disk_, path_.parent_path());
  }
  if (exists(manifest_path())) return;
  const File draft(*disk_, draft_path(), O_WRONLY | O_CREAT);
  sync_folder(*disk_, path_);
}

void AofFolder::adopt_single_file() {
  if (files_to_load().front() != single_file_) return;
  log::notice("Moving {} into {}", stem_, path_.string());
  create();
  Manifest next = manifest;
  next.base = {stem_, 1};
  write_manifest(next);
  File(*disk_, single_file_, O_RDONLY).publish_as(path_ / stem_);
}

void AofFolder::switch_to(const Manifest& next) {
  const std::vector<Path> before = files_on_disk();
  if (!before.empty()) copy_permissions(before.front(), next.files_in(path_).front());
  // After a failure either manifest may be on disk. Later ones must list the new base, which is whole, or a
  // new attempt would overwrite it.
  manifest = without_reused_history(next);
  manifest.write(*disk_, manifest_path());
  remove_history();
  if (std::ranges::count(before, single_file_) > 0) remove_without_stalling(single_file_);
  // Redis would start an increment number 1 here, and then delete it if the history still had that name.
  if (manifest.increments.empty()) write_manifest(manifest);
}

void AofFolder::remove_history() {
  for (const Manifest::Part& part : manifest.history) remove_without_stalling(path_ / part.name);
  manifest.history.clear();
}

void AofFolder::set_aside() {
  std::vector<Path> files = files_on_disk();
  std::erase(files, manifest_path());
  if (std::erase(files, single_file_) > 0) {
    const Path kept = name_for_unloaded(single_file_);
    fs::rename(single_file_, kept);
    sync_folder(*disk_, kept.parent_path());
    log::warning("Moved {} to {}, since its data was not loaded", single_file_.string(), kept.string());
  }
  // The manifest goes first and no draft stays, so what a crash leaves behind is known for orphans.
  if (is_present(manifest_path())) files.insert(files.begin(), manifest_path());
  manifest = {};
  if (files.empty()) return;
  fs::remove(draft_path());
  // Within the folder, which may be a disk of its own.
  const Path kept = name_for_unloaded(path_ / path_.filename());
  fs::create_directory(kept, path_);
  for (const Path& file : files) fs::rename(file, kept / file.filename());
  sync_folder(*disk_, kept);
  sync_folder(*disk_, path_);
  log::warning("Moved the AOF's files to {}, since their data is not in use", kept.string());
}

void AofFolder::remove() {
  const std::vector<Path> files = files_on_disk();
  if (is_present(manifest_path())) {
    // In one step the AOF is gone, and the draft says that its files are of no use.
    fs::rename(manifest_path(), draft_path());
    sync_folder(*disk_, path_);
  }
  for (const Path& file : files) remove_without_stalling(file);
  manifest = {};
}

}  // namespace rk
