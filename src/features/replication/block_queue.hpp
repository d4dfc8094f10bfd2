// A stretch of a byte stream, addressed by offset and held in equal blocks. Unlike a Buffer it never moves or
// doubles, so it costs what it holds. Like a Buffer it counts as transient.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>

#include "redkite/base/memory/scratch.hpp"

namespace rk {

class BlockQueue {
 public:
  static constexpr int64_t kBlockBytes = int64_t{32} * 1024;

  explicit BlockQueue(int64_t start = 0) : begin_(start), end_(start) {}

  int64_t begin() const { return begin_; }
  int64_t end() const { return end_; }
  int64_t size() const { return end_ - begin_; }
  size_t held_bytes() const { return blocks_.size() * kBlockBytes; }

  void append(std::string_view bytes);
  // From `offset`, which must be held, to the end of its block.
  std::string_view piece_at(int64_t offset) const;
  // Only whole blocks go, so some bytes before `offset` may stay.
  void drop_before(int64_t offset);

 private:
  struct Release {
    void operator()(char* block) const { memory::release_buffer(block); }
  };

  std::deque<std::unique_ptr<char, Release>> blocks_;
  int64_t begin_;
  int64_t end_;
};

}  // namespace rk
