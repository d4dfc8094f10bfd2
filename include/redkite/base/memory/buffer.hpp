// A queue of bytes in one piece: appended at the back, consumed from the front. Its storage counts as
// Transient::kBuffers, also while it waits for reuse. Only for the loop's thread.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "redkite/base/check.hpp"

namespace rk {

class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { release(); }

  bool empty() const { return begin_ == end_; }
  size_t size() const { return end_ - begin_; }
  size_t capacity() const { return limit_ - storage_; }
  std::string_view view() const { return {begin_, size()}; }

  // Makes room for `count` more bytes and gives their place; `commit` then takes the end of those written.
  char* reserve(size_t count) {
    if (static_cast<size_t>(limit_ - end_) < count) [[unlikely]] {
      grow(count);
    }
    return end_;
  }
  void commit(char* end) {
    RK_DCHECK(end >= end_ && end <= limit_);
    end_ = end;
  }

  void append(std::string_view bytes) {
    char* to = reserve(bytes.size());
    end_ = to + bytes.copy(to, bytes.size());
  }
  void insert(size_t offset, std::string_view bytes);
  void truncate(size_t kept) {
    RK_DCHECK(kept <= size());
    end_ = begin_ + kept;
  }
  void consume(size_t count) {
    RK_DCHECK(count <= size());
    begin_ += count;
  }
  void clear() { begin_ = end_ = storage_; }

  // Empties the buffer and hands its storage to the next buffer that needs some, so that idle connections
  // hold none and busy ones do not allocate.
  void release();
  // Frees the storage that waits for reuse.
  static void drop_spares();
  static size_t spare_bytes();

 private:
  void grow(size_t count);
  void swap(Buffer& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  char* storage_ = nullptr;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace rk
