// A stream's entries, in blocks. A copy is quick, and shares each block until one side changes it.
#pragma once

#include <memory>
#include <optional>

#include "redkite/base/function_ref.hpp"
#include "types/common/sorted_chunks.hpp"
#include "types/stream/block.hpp"

namespace rk {

// Both ends are included.
struct IdRange {
  StreamId first;
  StreamId last = StreamId::max();
};

// Which of the oldest entries may go: those beyond `max_length`, or else those below `min_id`.
struct TrimRule {
  std::optional<size_t> max_length;
  StreamId min_id;
  bool whole_blocks = false;
  size_t limit = 0;  // Stops before a block that would take it past this many entries. Zero means no limit.
  StreamId ceiling = StreamId::max();  // Looks no further. Not for `trim`.
};

struct Trimmed {
  size_t count = 0;
  StreamId highest;  // No entry above this went.
};

class StreamLog {
 public:
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t block_count() const { return blocks_.size(); }
  size_t memory_bytes() const { return block_bytes_; }

  // The log must not be empty.
  StreamEntry front() const;
  StreamEntry back() const;

  std::optional<StreamEntry> find(StreamId id) const;
  // These visit at most `count` entries, and give their number.
  size_t scan(IdRange range, size_t count, FunctionRef<void(const StreamEntry&)> visit) const;
  size_t scan_backwards(IdRange range, size_t count, FunctionRef<void(const StreamEntry&)> visit) const;

  // `id` must be above every entry's.
  void append(StreamId id, StreamFields fields, BlockLimits limits);
  // The same, but starting a block. A loader keeps a file's blocks with this and `append(id, fields, {})`.
  void append_to_new_block(StreamId id, StreamFields fields);
  // The entry must exist.
  void erase(StreamId id);

  // Whether trim would remove anything, given that `spare` is true of the entries that must stay.
  bool can_trim(const TrimRule& rule, FunctionRef<bool(StreamId)> spare) const;
  Trimmed trim(const TrimRule& rule);
  // Asks about each entry instead of dropping blocks whole; `rule.whole_blocks` is ignored.
  Trimmed trim_each(const TrimRule& rule, FunctionRef<bool(StreamId)> take);

  // In order, and none is empty.
  std::vector<Loan<StreamBlock>> lend_blocks() const;
  void compact(Relocator& relocator);
  bool release_some() { return blocks_.release_some(); }

 private:
  struct Link {
    StreamId base;
    Shared<StreamBlock> block;
  };
  using Blocks = SortedChunks<Link, &Link::base>;

  Blocks::Iterator block_for(StreamId id) const;
  bool is_trimmable(const TrimRule& rule, StreamId id) const;
  bool is_trimmable(const TrimRule& rule, const StreamBlock& block) const;
  template <class Change>
  void change_block(Blocks::Iterator at, Change change);
  void drop_block(Blocks::Iterator at);

  Blocks blocks_;
  size_t size_ = 0;
  size_t block_bytes_ = 0;
};

}  // namespace rk
