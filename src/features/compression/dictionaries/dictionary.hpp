// What a family's values are compressed with. It lives until its family has let go of it and its last value
// has gone. A family starts with a blank one, which is plain zstd and takes no memory to speak of.
#pragma once

#include <memory>

#include "features/compression/dictionaries/zstd.hpp"
#include "redkite/storage/compressed.hpp"

namespace rk::compression {

class Dictionary final : public Codec {
 public:
  // Of the whole process.
  struct Census {
    size_t trained = 0;
    size_t memory_bytes = 0;  // With the one decoder that they share.
  };
  // How values have fared when they were offered a move from this dictionary to another.
  struct Moves {
    uint64_t to_serial = 0;
    uint32_t offered = 0;
    uint32_t made = 0;
  };
  struct SharedDecoder;

  // Null if there are too many, or memory has run out.
  static std::shared_ptr<Dictionary> make(zstd::Tables tables);
  static Dictionary& of(const Entry& compressed) { return static_cast<Dictionary&>(Codec::of(compressed)); }
  static Census census();

  Dictionary(zstd::Tables tables, std::shared_ptr<SharedDecoder> decoder);
  ~Dictionary() override;

  void decode(std::string_view encoded, std::span<char> plain) const override;
  // No more values will be compressed with it, so its tables for that go.
  void retire();

  const zstd::Tables& tables() const { return tables_; }
  bool is_blank() const { return tables_.is_blank(); }
  bool is_retired() const { return is_retired_; }
  size_t memory_bytes() const { return counted_.get(); }

  const uint64_t serial;  // Never used again.
  Moves moves;

 private:
  void count_memory(size_t bytes);

  zstd::Tables tables_;
  std::shared_ptr<SharedDecoder> decoder_;
  zstd::CountedBytes counted_;
  bool is_retired_ = false;
};

}  // namespace rk::compression
