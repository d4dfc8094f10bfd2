// Files, as persistence uses them. Everything throws std::system_error, whose text names the file. Any thread
// may use these.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

namespace rk {

class Engine;

using Path = std::filesystem::path;

// The calls on which durability rests. Tests replace them, to fill the disk or to forget what was not synced.
struct Disk {
  explicit Disk(Engine& engine);

  std::function<ssize_t(int fd, std::string_view bytes)> write;
  std::function<int(int fd)> sync;  // Of a file or a folder.
  // Off where a test starts a second engine to see what a crash of the first would leave.
  bool honours_claims = true;
};

class File {
 public:
  // `flags` are open(2)'s. Only its owner may read a new file.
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
  // It takes over the old file's permissions.
  void publish_as(const Path& path);

 private:
  const Disk& disk_;
  Path path_;
  int fd_;
};

void sync_folder(const Disk& disk, const Path& folder);

// False also if the path is empty or cannot be examined.
bool is_present(const Path& path);
// The mode, owner and group, as far as this process may set them. Does nothing if there is no `model`.
void copy_permissions(const Path& model, const Path& path);
// The name goes at once. The slow part, freeing the blocks, is left to a helper thread.
void remove_without_stalling(const Path& path);
// "PATH.not-loaded-N", with the first number that is free.
Path name_for_unloaded(const Path& path);

// A file's size and its first and last few kilobytes; nothing of one that cannot be read.
struct Sample {
  uint64_t size = 0;
  std::string head;
  std::string tail;
};
Sample sample_of(const Path& path);
// Tells apart the states of files that are only appended to or replaced, by their samples. A snapshot starts
// with a random ID and ends with its checksum. Empty for no files.
std::string fingerprint_of(const std::vector<Path>& files);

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
  void sync() { file_.sync(); }
  void commit() { file_.publish_as(destination_); }

  // Where the file is now.
  const Path& path() const { return file_.path(); }
  const Path& destination() const { return destination_; }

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
