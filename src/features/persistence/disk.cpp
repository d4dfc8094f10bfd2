#include "features/persistence/disk.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "redkite/base/hash.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/worker.hpp"

namespace rk {
namespace {

template <class Number>
Number checked_for_file(Number outcome, std::string_view action, const Path& path) {
  if (outcome >= 0) return outcome;
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, path.string()));
}

Path temporary_path_for(const Path& path) {
  static std::atomic<uint64_t> count = 0;  // A save and a full sync may both be writing a snapshot file.
  return path.parent_path() / fmt::format("temp-{}-{}.{}", getpid(), path.filename().string(), ++count);
}

bool is_temporary_name(std::string_view name, std::string_view stem) {
  constexpr std::string_view kPrefix = "temp-";
  const size_t pid_end = name.find_first_not_of("0123456789", kPrefix.size());
  return name.starts_with(kPrefix) && pid_end != std::string_view::npos && pid_end > kPrefix.size() &&
         name[pid_end] == '-' && name.substr(pid_end + 1).starts_with(stem);
}

// Whoever closes a nameless file last waits for its blocks to be freed. While this lives, that is not the
// thread that takes the file's name away.
class SlowToFree {
 public:
  explicit SlowToFree(const Path& path) : fd_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {}
  SlowToFree(const SlowToFree&) = delete;
  ~SlowToFree() {
    static Worker closer;
    if (fd_ >= 0) closer.post([fd = fd_] { close(fd); });
  }

 private:
  int fd_;
};

}  // namespace

Disk::Disk(Engine& /*engine*/)
    : write([](int fd, std::string_view bytes) { return ::write(fd, bytes.data(), bytes.size()); }),
      sync(fdatasync) {}

File::File(const Disk& disk, Path path, int flags)
    : disk_(disk),
      path_(std::move(path)),
      fd_(checked_for_file(open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR), "open", path_)) {}

File::~File() { close(fd_); }

uint64_t File::size() const {
  struct stat facts {};
  checked_for_file(fstat(fd_, &facts), "examine", path_);
  return facts.st_size;
}

size_t File::write_some(std::string_view bytes) {
  return checked_for_file(disk_.write(fd_, bytes), "write", path_);
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(write_some(bytes));
}

void File::overwrite_start(std::string_view bytes) {
  checked_for_file(lseek(fd_, 0, SEEK_SET), "write", path_);
  write(bytes);
}

void File::truncate(uint64_t size) {
  checked_for_file(ftruncate(fd_, static_cast<off_t>(size)), "truncate", path_);
}

void File::sync() { checked_for_file(disk_.sync(fd_), "sync", path_); }

void File::publish_as(const Path& path) {
  copy_permissions(path, path_);
  sync();
  const SlowToFree replaced(path);
  checked_for_file(rename(path_.c_str(), path.c_str()), "replace", path);
  path_ = path;
  sync_folder(disk_, absolute(path).parent_path());
}

void sync_folder(const Disk& disk, const Path& folder) {
  const File opened(disk, folder, O_RDONLY | O_DIRECTORY);
  // Some shared file systems have no way to sync a folder, and say so with EINVAL.
  if (disk.sync(opened.fd()) != 0 && errno != EINVAL) checked_for_file(-1, "sync", folder);
}

bool is_present(const Path& path) {
  std::error_code unknown;
  return exists(path, unknown);
}

void copy_permissions(const Path& model, const Path& path) {
  struct stat facts {};
  if (stat(model.c_str(), &facts) != 0) return;
  const bool has_group = chown(path.c_str(), facts.st_uid, facts.st_gid) == 0 ||
                         chown(path.c_str(), static_cast<uid_t>(-1), facts.st_gid) == 0;
  // What one group was allowed must not pass to another, and we must be able to go on writing.
  const mode_t kept = has_group ? S_IRWXG | S_IRWXO : S_IRWXO;
  chmod(path.c_str(), (facts.st_mode & kept) | S_IRUSR | S_IWUSR);
}

void remove_without_stalling(const Path& path) {
  const SlowToFree removed(path);
  unlink(path.c_str());
}

Path name_for_unloaded(const Path& path) {
  for (int number = 1;; ++number) {
    Path name = fmt::format("{}.not-loaded-{}", path.string(), number);
    if (!is_present(name)) return name;
  }
}

Sample sample_of(const Path& path) {
  constexpr uint64_t kEndBytes = 4096;
  std::error_code unreadable;
  const uint64_t size = file_size(path, unreadable);
  if (unreadable) return {};
  const auto count = static_cast<std::streamsize>(std::min(size, kEndBytes));
  Sample sample{size, std::string(count, '\0'), std::string(count, '\0')};
  std::ifstream file(path, std::ios::binary);
  file.read(sample.head.data(), count);
  file.seekg(static_cast<std::streamoff>(size) - count).read(sample.tail.data(), count);
  return sample;
}

std::string fingerprint_of(const std::vector<Path>& files) {
  if (files.empty()) return "";
  uint64_t size = 0;
  uint64_t hash = 0;  // Not a CRC, which is alike for all small files that end with their own.
  for (const Path& file : files) {
    const Sample sample = sample_of(file);
    size += sample.size;
    hash = stable_hash_of(sample.head + sample.tail, hash + sample.size);
  }
  return fmt::format("{}-{:016x}", size, hash);
}

Replacement::Replacement(const Disk& disk, Path destination)
    : destination_(std::move(destination)),
      file_(disk, temporary_path_for(destination_), O_WRONLY | O_CREAT | O_TRUNC) {
  flock(file_.fd(), LOCK_EX | LOCK_NB);
}

void Replacement::remove_abandoned(const Path& folder, std::string_view stem) {
  std::error_code unreadable;
  for (const auto& file : std::filesystem::directory_iterator(folder, unreadable)) {
    if (!is_temporary_name(file.path().filename().string(), stem)) continue;
    const int fd = open(file.path().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) continue;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 && unlink(file.path().c_str()) == 0)
      log::notice("Removed {}, which an unfinished save left behind", file.path().string());
    close(fd);
  }
}

Replacement::~Replacement() {
  if (file_.path() != destination_) remove_without_stalling(file_.path());
}

void Replacement::write(std::string_view bytes) {
  // With the disk working all along, little is left for the final sync.
  constexpr uint64_t kWritebackBytes = uint64_t{4} << 20;
  file_.write(bytes);
  size_ += bytes.size();
  if (size_ - on_its_way_ < kWritebackBytes) return;
  const uint64_t end = size_ - size_ % kWritebackBytes;
  sync_file_range(file_.fd(), on_its_way_, end - on_its_way_, SYNC_FILE_RANGE_WRITE);
  on_its_way_ = end;
}

MappedFile::MappedFile(const Disk& disk, const Path& path) {
  const File file(disk, path, O_RDONLY);
  const size_t size = file.size();
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.fd(), 0);
  checked_for_file(start == MAP_FAILED ? -1 : 0, "read", path);
  madvise(start, size, MADV_SEQUENTIAL);
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::forget_before(size_t offset) {
  constexpr size_t kStepBytes = size_t{512} * 1024;
  const size_t end = offset - offset % kStepBytes;
  if (end > forgotten_)
    madvise(const_cast<char*>(bytes_.data()) + forgotten_, end - forgotten_, MADV_DONTNEED);
  forgotten_ = end;
}

}  // namespace rk
