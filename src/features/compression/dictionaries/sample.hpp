// Copies of some of a family's values, and the training of a dictionary on them.
#pragma once

#include <optional>
#include <vector>

#include "features/compression/dictionaries/zstd.hpp"
#include "redkite/base/memory/transient.hpp"

namespace rk::compression {

// What some values take, before and after compression.
struct Sizes {
  void add(size_t plain_size, size_t encoded_size) {
    plain += plain_size;
    encoded += encoded_size;
  }
  // From 0 to 1; the lower the better.
  double share() const { return plain == 0 ? 1 : static_cast<double>(encoded) / static_cast<double>(plain); }

  size_t plain = 0;
  size_t encoded = 0;
};

struct Training {
  std::optional<zstd::Tables> tables;  // None if it failed.
  // Of values that were kept out of the training: as they were compressed when sampled, and with the tables.
  Sizes before;
  Sizes after;
};

// Its memory is transient, and is all taken at the start. That includes the dictionary's: a block that
// outlived the training on the helper thread would keep megabytes of that thread's heap resident.
class Sample {
 public:
  // Null if memory has run out.
  static std::unique_ptr<Sample> make(size_t capacity_bytes, size_t dictionary_bytes);
  Sample(zstd::Pointer<char> block, size_t capacity_bytes, zstd::Tables tables);

  // Now and then it is wrongly true. Given one key twice, a dictionary would only learn to repeat its value.
  bool has_key(uint64_t hash) const { return (filter_byte(hash) >> hash % 8 & 1) != 0; }
  void add(uint64_t key_hash, std::string_view value, size_t encoded_size);
  bool is_full() const { return size_ == capacity_ || count_ == most_pieces(capacity_); }
  size_t size_bytes() const { return size_; }
  size_t capacity_bytes() const { return capacity_; }

  // Takes 5 to 100 ms. Any thread may call it, once.
  Training train();

 private:
  static size_t most_pieces(size_t capacity_bytes) { return capacity_bytes / 64; }
  static size_t filter_bytes(size_t capacity_bytes) { return capacity_bytes / 32; }
  static size_t block_bytes(size_t capacity_bytes);
  uint8_t& filter_byte(uint64_t hash) const { return had_key_[hash / 8 % filter_bytes(capacity_)]; }

  zstd::Pointer<char> block_;  // Holds the four arrays below.
  size_t capacity_;
  zstd::Tables tables_;
  size_t* sizes_;
  uint32_t* encoded_sizes_;
  uint8_t* had_key_;  // A bit for each hash.
  char* values_;
  size_t count_ = 0;
  size_t size_ = 0;
  zstd::CountedBytes counted_;
  memory::TransientBytes transient_;
};

}  // namespace rk::compression
