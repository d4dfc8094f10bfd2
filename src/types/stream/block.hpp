// A run of a stream's entries, packed. The first entry's field names are kept once, for all that have the
// same:
//
//   block  name count, names, entries
//   entry  ms - base.ms, seq (less base.seq if ms is the same), body size * 2 + own names, body, entry size
//   body   values; or field count and then names and values in turn
//
// Numbers are varints. Texts follow their length, except a body's last, which takes the rest of it. The
// closing size lets a reader walk backwards.
//
// Approximate trimming removes whole blocks, so a block also counts what Redis's listpack of the same entries
// would hold, deleted ones included, and fills up when that would.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "redkite/base/memory/shared.hpp"
#include "types/common/chunk_allocator.hpp"
#include "types/common/varint.hpp"
#include "types/stream/id.hpp"

namespace rk {

// Names and values in turn.
using StreamFields = std::span<const std::string_view>;

// The stream-node-max-* settings. Zero means no limit.
struct BlockLimits {
  size_t bytes = 0;
  size_t entries = 0;
};

// A view of one entry. It dies when the stream changes.
class StreamEntry {
 public:
  StreamId id() const { return id_; }
  size_t field_count() const;
  // Whether its field names are those that the block's first entry had.
  bool shares_names() const { return names_ != nullptr; }

  template <class Visit>
  void for_each_field(Visit visit) const {
    const char* values = body_;
    const char* shared_names = names_;
    const char*& names = shares_names() ? shared_names : values;
    for (uint64_t left = take_varint(names); left > 0; --left) {
      const std::string_view name = take_text(names);
      visit(name, left > 1 ? take_text(values) : std::string_view(values, body_end_));
    }
  }

 private:
  friend class StreamBlock;

  static std::string_view take_text(const char*& at) {
    const size_t size = take_varint(at);
    at += size;
    return {at - size, size};
  }

  StreamId id_;
  const char* names_ = nullptr;
  const char* body_ = nullptr;
  const char* body_end_ = nullptr;
  uint32_t end_ = 0;
};

inline size_t StreamEntry::field_count() const {
  const char* at = shares_names() ? names_ : body_;
  return take_varint(at);
}

class StreamBlock : public Shareable, public InChunks {
 public:
  // What the texts of one entry may add up to.
  static constexpr size_t kMaxBytes = size_t{1} << 30;

  // Where an entry starts, or end().
  using Offset = uint32_t;

  StreamBlock(StreamId id, StreamFields fields, size_t expected_bytes);
  StreamBlock(const StreamBlock& other);
  // Leaves `other` fit only to be destroyed.
  StreamBlock(StreamBlock&& other) noexcept;
  ~StreamBlock();

  size_t size() const { return size_; }
  size_t packed_bytes() const { return end_; }
  size_t memory_bytes() const { return sizeof *this + capacity_; }
  // The first and last IDs that it was given, deleted or not.
  StreamId base() const { return base_; }
  StreamId top() const { return top_; }

  Offset begin() const { return begin_; }
  Offset end() const { return end_; }
  Offset lower_bound(StreamId id) const;
  Offset before(Offset offset) const;
  static Offset after(const StreamEntry& entry) { return entry.end_; }
  StreamEntry at(Offset offset) const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (Offset offset = begin_; offset != end_;) {
      const StreamEntry entry = at(offset);
      visit(entry);
      offset = entry.end_;
    }
  }

  bool has_room(StreamFields fields, BlockLimits limits) const;
  // `id` must be above top().
  void append(StreamId id, StreamFields fields);
  // Gives the offset of the next entry.
  Offset erase(Offset offset);
  void shrink_to_fit() { set_capacity(end_); }
  void compact(Relocator& relocator) { data_ = relocator.move(data_, capacity_); }

 private:
  bool has_names_of(StreamFields fields) const;
  void set_capacity(size_t bytes);

  StreamId base_;
  StreamId top_;
  char* data_ = nullptr;
  uint32_t capacity_ = 0;
  Offset begin_ = 0;
  Offset end_ = 0;
  uint32_t size_ = 0;
  uint32_t appended_ = 0;
  uint32_t listpack_bytes_ = 0;  // Without the counts of live and deleted entries.
};

}  // namespace rk
