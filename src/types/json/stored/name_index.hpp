// Tells which pieces of a large object may hold a name. It keeps eight bytes for each member, and not the
// names. It grows by splitting one bucket at a time (linear hashing), so no addition takes long.
#pragma once

#include <cstdint>
#include <string_view>

#include "redkite/base/function_ref.hpp"
#include "types/common/chunk_allocator.hpp"

namespace rk::json {

class NameIndex {
 public:
  // On average, with the buckets' spare room.
  static constexpr size_t kBytesPerName = 14;

  size_t size() const { return size_; }
  void add(std::string_view name, uint32_t piece);
  // It must have been added.
  void remove(std::string_view name, uint32_t piece);
  // Offers pieces until `holds` says yes.
  void find(std::string_view name, FunctionRef<bool(uint32_t piece)> holds) const;

  void compact(Relocator& relocator);
  // Frees up to `budget` blocks, and lowers that by as many. Returns whether none is left.
  bool release_some(size_t& budget);

 private:
  struct Mention {
    uint32_t hash;
    uint32_t piece;
    bool operator==(const Mention&) const = default;
  };
  using Bucket = ChunkVector<Mention>;

  size_t bucket_of(uint32_t hash) const;
  void split_next_bucket();

  ChunkVector<Bucket> buckets_;
  size_t size_ = 0;
};

}  // namespace rk::json
