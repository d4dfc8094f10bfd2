// What is known of the keys in the sample, whether they are stored or have gone. It holds no names.
#pragma once

#include <optional>

#include "features/insight/miss_cause.hpp"
#include "redkite/base/function_ref.hpp"
#include "redkite/base/memory/scratch.hpp"

namespace rk::insight {

struct SampledKey {
  static constexpr int kNoDatabase = -1;

  uint64_t hash = 0;
  UnixMs deadline = kNever;
  uint64_t last_sighting = 0;  // A serial number.
  int db = kNoDatabase;
  uint16_t bytes = 0;                // Uncompressed, and cut off so that no one key outweighs the sample.
  std::optional<MissCause> gone_by;  // None while the server holds it.
};

class SampledKeys {
 public:
  // A key keeps its number until it is removed.
  using Number = uint16_t;
  static constexpr size_t kCapacity = 16'384;

  size_t size() const { return keys_.size() - free_.size(); }
  SampledKey& operator[](Number number) { return keys_[number]; }
  const SampledKey& operator[](Number number) const { return keys_[number]; }

  std::optional<Number> find(int db, uint64_t hash) const;
  // The key must be new, and there must be room.
  Number add(int db, uint64_t hash);

  // `visit` may change anything but the hash.
  void for_each(FunctionRef<void(Number)> visit) const;
  // Its cost does not depend on how many go, so remove many at a time.
  void remove_if(FunctionRef<bool(Number)> test);

 private:
  static constexpr Number kNoKey = UINT16_MAX;

  size_t home_of(uint64_t hash) const { return (hash >> 40) & (index_.size() - 1); }
  size_t after(size_t place) const { return (place + 1) & (index_.size() - 1); }
  void link(Number number);
  void rebuild_index();

  memory::TransientVector<SampledKey> keys_;
  memory::TransientVector<Number> free_;
  memory::TransientVector<Number> index_;  // Open addressing, at most half full.
};

}  // namespace rk::insight
