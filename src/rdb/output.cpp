#include "redkite/rdb/output.hpp"

#include <algorithm>

#include <lzf.h>

namespace rk::rdb {

void Output::long_length(uint64_t value) {
  if (value < 1 << 14) {
    fixed(__builtin_bswap16(kLength14 << 8 | value));
  } else if (value <= UINT32_MAX) {
    byte(kLength32);
    fixed(__builtin_bswap32(value));
  } else {
    byte(kLength64);
    fixed(__builtin_bswap64(value));
  }
}

void Output::long_string(std::string_view text) {
  if (text.size() <= most_compressed_bytes_ && try_to_compress(text)) return;
  long_length(text.size());
  buffer.append(text);
}

// LZF is many times slower than copying, so after each failure in a row more strings go untried.
bool Output::try_to_compress(std::string_view text) {
  constexpr unsigned kMostFailuresCounted = 6;
  if (strings_to_skip_ > 0) {
    --strings_to_skip_;
    return false;
  }
  const size_t worthwhile_size = text.size() - text.size() / 8;
  char* packed = compressed_.reserve(worthwhile_size);
  const size_t size = lzf_compress(text.data(), text.size(), packed, worthwhile_size);
  if (size == 0) {
    strings_to_skip_ = (1U << failures_) - 1;
    failures_ = std::min(failures_ + 1, kMostFailuresCounted);
    return false;
  }
  failures_ = 0;
  byte(kCompressed);
  length(size);
  length(text.size());
  buffer.append({packed, size});
  return true;
}

}  // namespace rk::rdb
