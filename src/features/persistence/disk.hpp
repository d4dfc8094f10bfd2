// Files, as persistence uses them. Everything throws std::system_error, whose text names the file. Any thread
// may use these.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include <sys/types.h>

namespace rk {

class Engine;

using Path = std::filesystem::path;

// The calls on which durability rests. Tests replace them, to fill the disk or to forget what was not synced.
struct Disk {
  explicit Disk(Engine& engine);

  std::function<ssize_t(int fd, std::string_view bytes)> write;
  std::function<int(int fd)> sync;  // Of a file or a folder.
};

class File {
 public:
  // `flags` are open(2)'s.
  File(const Disk& disk, Path path, int flags);
  File(const File&) = delete;
  ~File();

  const Path& path() const { return path_; }
  int fd() const { return fd_; }
  uint64_t size() const;

  size_t write_some(std::string_view bytes);
  void write(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void truncate(uint64_t size);
  void sync();
  // Syncs, renames, and syncs the folder: after a crash, `path` is either the old file or all of this one.
  void publish_as(const Path& path);

 private:
  const Disk& disk_;
  Path path_;
  int fd_;
};

void sync_folder(const Disk& disk, const Path& folder);

// A large file that is written under a temporary name, and removed unless it is committed.
class Replacement {
 public:
  Replacement(const Disk& disk, Path destination);
  ~Replacement();

  // Removes those that a killed process was writing, for destinations whose names start with `stem`. One that
  // another server is still writing is locked, and stays.
  static void remove_abandoned(const Path& folder, std::string_view stem);

  void write(std::string_view bytes);
  void overwrite_start(std::string_view bytes) { file_.overwrite_start(bytes); }
  void commit() { file_.publish_as(destination_); }

 private:
  Path destination_;
  File file_;
  uint64_t size_ = 0;
  uint64_t on_its_way_ = 0;  // The kernel has been told to write this much out.
};

class MappedFile {
 public:
  MappedFile(const Disk& disk, const Path& path);
  MappedFile(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  // Keeps what has been read from counting as this process's memory.
  void forget_before(size_t offset);

 private:
  std::string_view bytes_;
  size_t forgotten_ = 0;
};

}  // namespace rk
