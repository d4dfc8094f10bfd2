// Appends RDB's numbers and strings to a buffer.
#pragma once

#include <string_view>

#include "redkite/base/bytes.hpp"
#include "redkite/base/memory/buffer.hpp"
#include "redkite/rdb/codes.hpp"

namespace rk::rdb {

class Output {
 public:
  // Strings over `most_compressed_bytes` are written as they are.
  explicit Output(size_t most_compressed_bytes) : most_compressed_bytes_(most_compressed_bytes) {}

  // Little-endian.
  template <class T>
  void fixed(T value) {
    char* to = buffer.reserve(sizeof value);
    store(to, value);
    buffer.commit(to + sizeof value);
  }
  void byte(uint8_t value) { fixed(value); }
  void length(uint64_t value) {
    if (value >= kLength14) return long_length(value);
    byte(value);
  }
  void string(std::string_view text) {
    if (text.size() >= kLength14) return long_string(text);
    char* to = buffer.reserve(1 + text.size());
    *to = static_cast<char>(text.size());
    buffer.commit(copy_bytes(to + 1, text));
  }

  Buffer buffer;

 private:
  void long_length(uint64_t value);
  void long_string(std::string_view text);
  bool try_to_compress(std::string_view text);

  size_t most_compressed_bytes_;
  unsigned failures_ = 0;
  unsigned strings_to_skip_ = 0;
  Buffer compressed_;
};

}  // namespace rk::rdb
