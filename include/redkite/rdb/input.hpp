// Reads RDB's numbers and strings from bytes that nobody vouches for. Nothing is allocated for bytes that are
// not there. Everything throws FormatError.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "redkite/base/bytes.hpp"
#include "redkite/rdb/codes.hpp"
#include "redkite/rdb/format.hpp"

namespace rk::rdb {

// More bytes might have made it right.
struct Truncated : FormatError {
  Truncated() : FormatError("the data ends too soon") {}
};

inline void require(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]] {
    throw FormatError(otherwise);
  }
}

// Holds the texts that are not in the input as they are: numbers and decompressed strings.
class Scratch {
 public:
  char* take(size_t size);
  std::string_view print(int64_t number);
  // Ends the life of them all.
  void clear() {
    if (!blocks_.empty()) blocks_.clear();
    room_ = first_block_;
    room_size_ = kBlockBytes;
  }

 private:
  static constexpr size_t kBlockBytes = 16384;

  char first_block_[kBlockBytes];
  std::vector<std::unique_ptr<char[]>> blocks_;
  char* room_ = first_block_;
  size_t room_size_ = kBlockBytes;
};

class Input {
 public:
  Input(std::string_view bytes, Scratch& scratch) : rest_(bytes), scratch_(scratch) {}

  size_t remaining() const { return rest_.size(); }
  Scratch& scratch() const { return scratch_; }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      throw Truncated();
    }
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }
  // Little-endian.
  template <class T>
  T fixed() {
    return load<T>(bytes(sizeof(T)).data());
  }
  uint8_t byte() { return fixed<uint8_t>(); }

  uint64_t length() { return length_from(byte()); }
  // How many things follow, each of at least one byte.
  size_t count() {
    const uint64_t count = length();
    if (count > rest_.size()) throw Truncated();
    return count;
  }
  std::string_view string() {
    const uint8_t first = byte();
    return first < kLength14 ? bytes(first) : long_string(first);
  }

 private:
  uint64_t length_from(uint8_t first);
  std::string_view long_string(uint8_t first);
  std::string_view decompress();

  std::string_view rest_;
  Scratch& scratch_;
};

}  // namespace rk::rdb
