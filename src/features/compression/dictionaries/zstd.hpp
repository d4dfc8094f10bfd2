// All our calls of zstd, and its memory. Any allocation here may fail, and only means that less is
// compressed.
//
// These objects may be made on any thread, and their memory is not counted by the heap: whoever keeps one on
// the loop's thread counts it with a CountedBytes.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;
struct ZSTD_CDict_s;
struct ZSTD_DDict_s;

namespace rk::zstd {

// Tests put one here that fails.
inline constinit std::atomic<void* (*)(size_t)> allocator = std::malloc;

struct Free {
  void operator()(char* bytes) const { std::free(bytes); }
  void operator()(ZSTD_CCtx_s* context) const;
  void operator()(ZSTD_DCtx_s* context) const;
};
template <class T>
using Pointer = std::unique_ptr<T, Free>;

struct Bytes {
  static Bytes allocate(size_t size) {
    return {Pointer<char>(static_cast<char*>(allocator.load()(size))), size};
  }

  Pointer<char> data;  // Null if memory ran out.
  size_t size = 0;
};

// Adds to `used_memory` for as long as it lives.
class CountedBytes {
 public:
  explicit CountedBytes(size_t bytes = 0) { set(bytes); }
  CountedBytes(const CountedBytes&) = delete;
  ~CountedBytes() { set(0); }

  size_t get() const { return bytes_; }
  void set(size_t bytes);
  static size_t total() { return total_bytes; }

 private:
  static inline constinit size_t total_bytes = 0;

  size_t bytes_ = 0;
};

// A dictionary's content, with the tables that zstd derives from it. Without content it stands for no
// dictionary at all.
struct Tables {
  // Takes the memory that `train` fills. Gives nothing if memory has run out.
  static std::optional<Tables> reserve(size_t content_size);
  // `sizes` cuts `values` into samples. Returns whether zstd could learn from them.
  bool train(std::string_view values, std::span<const size_t> sizes);

  bool is_blank() const { return content.data == nullptr; }
  size_t memory_bytes() const { return content.size + encoding_memory.size + decoding_memory.size; }
  void drop_for_encoding() {
    for_encoding = nullptr;
    encoding_memory = {};
  }

  Bytes content;
  Bytes encoding_memory;
  Bytes decoding_memory;
  const ZSTD_CDict_s* for_encoding = nullptr;
  const ZSTD_DDict_s* for_decoding = nullptr;
};

// A value is at most one zstd block, and only the block's content is kept: a frame's header would add a dozen
// bytes that say nothing new. A value that zstd cannot shrink is encoded as itself.
class Encoder {
 public:
  // The result lasts until the next call, or is `plain` itself. Gives nothing if memory runs out.
  std::optional<std::string_view> encode(std::string_view plain, const Tables& tables);
  size_t memory_bytes() const;

 private:
  Pointer<ZSTD_CCtx_s> context_;
  Pointer<char> output_;
};

class Decoder {
 public:
  Decoder();

  // Only one that is ready may decode, and then that needs no more memory and cannot fail.
  bool is_ready() const { return context_ != nullptr; }
  void decode(std::string_view encoded, const Tables& tables, std::span<char> plain);
  size_t memory_bytes() const;

 private:
  Pointer<ZSTD_DCtx_s> context_;
};

}  // namespace rk::zstd
