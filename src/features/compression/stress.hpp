// `compression-stress`, for tests: every value takes the compressed form as soon as its command is over, even
// if that is no smaller, and dictionaries are replaced every few values. Whatever mishandles one then shows.
#pragma once

#include <vector>

#include "features/compression/compressor.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::compression {

class Stress {
 public:
  explicit Stress(Engine& engine);

 private:
  void compress(Keyspace& keyspace, int db, uint64_t hash);
  void compress_written();

  Keyspace& keyspace_;
  const CompressionSettings& settings_;
  Compressor& compressor_;
  std::vector<std::pair<int, uint64_t>> written_;
  Subscription<&Keyspace::Signals::left_plain> on_plain_;
  Subscription<&Keyspace::Signals::loading> on_load_;
  Subscription<&Hooks::after_run> on_run_;
};

}  // namespace rk::compression
