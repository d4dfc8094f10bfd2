// The list of an AOF's files, in Redis's format: lines of `file NAME seq N type b|i|h`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/persistence/disk.hpp"

namespace rk {

struct Manifest {
  struct Part {
    std::string name;
    int64_t sequence = 0;
  };

  // Kept as comments, which Redis skips, and drops when it changes the manifest.
  struct Notes {
    std::string holds_dump;  // The fingerprint of a snapshot file that is no newer than this AOF.
    bool outdated = false;   // A server that saves nothing has changed the data since.
  };

  // Throws std::runtime_error, naming the file and line.
  static Manifest read(const Disk& disk, const Path& path);
  // Where `write` puts the text first.
  static Path draft_path(const Path& path);
  std::string text() const;
  void write(const Disk& disk, const Path& path) const;

  // In the order of loading.
  std::vector<Path> files_in(const Path& folder) const;
  Part next_base(std::string_view stem) const;
  Part next_increment(std::string_view stem) const;

  std::optional<Part> base;
  std::vector<Part> increments;
  std::vector<Part> history;  // Left behind by a rewrite, and of no more use.
  Notes notes;
};

}  // namespace rk
