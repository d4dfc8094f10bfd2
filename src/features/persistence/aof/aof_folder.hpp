// An AOF's files on disk: the folder, its manifest, and the single file that Redis 6 keeps beside it.
// Everything here may throw std::runtime_error.
#pragma once

#include <string>
#include <vector>

#include "features/persistence/aof/manifest.hpp"

namespace rk {

class AofFolder {
 public:
  // Looks at no file yet. `stem` starts the files' names. `single_file` may be empty.
  AofFolder(const Disk& disk, Path path, std::string stem, Path single_file);

  const Path& path() const { return path_; }
  const std::string& stem() const { return stem_; }

  // These four go by what is on disk, and a damaged manifest does not make them throw.
  bool has_data() const { return !files_on_disk().empty(); }
  // Changes with every write to the data, and not with the manifest's notes. Empty if there is no data.
  std::string fingerprint() const;
  bool is_being_written() const;
  Manifest::Notes notes() const;

  void read_manifest();
  // Does nothing if the file would not change.
  void write_manifest(const Manifest& next);
  // By `manifest`, in the order of loading; none if there is no AOF.
  std::vector<Path> files_to_load() const;

  void create();
  // Moves the single file into the folder, if it is the base.
  void adopt_single_file();
  // Makes a manifest with a new base the AOF, and removes what that replaces.
  void switch_to(const Manifest& next);
  void remove_history();
  // Both leave no AOF behind. The first moves the files to a new folder within this one.
  void set_aside();
  void remove();

  Manifest manifest;

 private:
  Path manifest_path() const { return path_ / (stem_ + ".manifest"); }
  Path draft_path() const { return Manifest::draft_path(manifest_path()); }
  std::optional<Manifest> manifest_if_sound() const;
  std::vector<Path> orphaned_files() const;
  std::vector<Path> files_on_disk() const;

  const Disk* disk_;
  Path path_;
  std::string stem_;
  Path single_file_;
};

}  // namespace rk
