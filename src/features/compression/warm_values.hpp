// The values that stay plain in a full server: a queue of those that were written or expanded lately. The
// oldest leaves first, unless it is in use, and then it goes round again.
//
// The queue holds only hints. A value in it may be gone, and one that it has lost is left to a sweep.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "features/compression/compressor.hpp"

namespace rk::compression {

class WarmValues {
 public:
  // A value that has not been used for so long is no longer hot.
  static constexpr int64_t kHotMs = 2000;

  explicit WarmValues(Keyspace& keyspace) : keyspace_(keyspace) {}

  // Empties it. It will hold up to twice this, and beyond that lose its oldest.
  void set_budget(size_t bytes);
  size_t budget_bytes() const { return budget_bytes_; }
  size_t bytes() const { return bytes_; }

  bool contains(uint64_t hash) const { return !tags_.empty() && tag_at(hash) >> 1 == tag_of(hash); }
  // Adding one that is there already counts as a use. Returns whether another was lost to make room.
  bool add(int db, uint64_t hash, const Entry& entry);

  // Takes out the oldest value that is not in use, if one of the first few is such.
  std::optional<Place> take_unused();
  // Takes out the value that has had the least chance to prove itself, unless that one is gone.
  std::optional<Place> take_newest();

 private:
  struct Item {
    uint64_t hash;
    uint32_t stamp;  // As it was when the value came.
    uint32_t bytes;
    int db;
    bool is_hot;
  };

  // A tag's low bit says that the value has been written again.
  static uint16_t tag_of(uint64_t hash) { return hash >> 49 | 1; }
  uint16_t tag_at(uint64_t hash) const { return tags_[hash & (tags_.size() - 1)]; }
  uint16_t& tag_at(uint64_t hash) { return tags_[hash & (tags_.size() - 1)]; }
  bool is_in_use(const Item& item, const Entry& entry) const;
  Entry* find_plain(const Item& item) const;
  void forget(const Item& item);

  Keyspace& keyspace_;
  std::deque<Item> queue_;
  std::vector<uint16_t> tags_;  // Of the items, by hash. A newer item overwrites an older one's.
  size_t budget_bytes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rk::compression
