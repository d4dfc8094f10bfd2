// The input is a byte that chooses the encoding, and then the items of a chunk of a time series.

#include "fuzz/target.hpp"
#include "redkite/rdb/module.hpp"
#include "types/time_series/chunk.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  if (input.empty()) return;
  rdb::Scratch scratch;
  rdb::Input in(input.substr(1), scratch);
  rdb::ModuleInput items(in, 9);
  try {
    auto chunk = series::Chunk::load(items, static_cast<series::Encoding>(input[0] & 1));
    if (!chunk) return;
    chunk.change().replace_last(0.1);
    chunk.change().append({chunk->last().time + 1, 7}, series::Chunk::kNoLimit);
    series::Samples samples;
    chunk->read(0, UINT64_MAX, samples);
    require(samples.size() == chunk->size() && samples.back().value == 7,
            "what was loaded can be changed and read");
  } catch (const rdb::FormatError&) {
    return;
  }
}

}  // namespace rk::test
