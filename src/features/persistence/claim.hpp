// A running server's hold on a file's name, which tells other servers in that folder to leave the file alone.
//
// It is a lock on one byte of the folder itself, at an offset made from the name. So it needs no file of its
// own, works on a full or read-only disk, survives the file's replacement, and ends with the process.
#pragma once

#include <memory>
#include <string_view>

#include "features/persistence/disk.hpp"

namespace rk {

class Claim {
 public:
  // Null if another server holds the name. Where the folder cannot be locked, every claim is granted.
  static std::unique_ptr<Claim> take(const Disk& disk, const Path& folder, std::string_view name);

  explicit Claim(const Path& folder);
  Claim(const Claim&) = delete;
  ~Claim();

 private:
  bool lock_alone(off_t offset) const;

  int fd_;
};

// Notices servers that make no claims, such as Redis. False if the system will not tell.
bool is_open_for_writing(const Path& path);

}  // namespace rk
