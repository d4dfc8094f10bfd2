// The documents that have one term, by rising DocId, each with a few bytes of detail.
//
// Postings lie in small blocks, so one can be added or removed anywhere at a bounded cost. Nothing is ever
// left for a collector, and counts are always exact. A posting is
//
//   varint(gap << 2 | min(detail size, 3))  [varint(detail size) if that is 3 or more]  detail
//
// where the gap is from the posting before it in the block, or from zero.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/search/index/doc_id.hpp"
#include "types/common/varint.hpp"

namespace rk::search {

class PostingList {
  struct Block {
    std::string bytes;  // A list's only block may be empty.
    DocId last = 0;
  };

  // Reads a block from its start.
  struct Decoder {
    void step() {
      const uint64_t head = take_varint(next);
      doc += head >> kSizeBits;
      size_t size = head & kSizeFollows;
      if (size == kSizeFollows) size = take_varint(next);
      detail = {next, size};
      next += size;
    }

    const char* next = nullptr;
    DocId doc = 0;
    std::string_view detail;
  };

 public:
  // Goes forward only. Any change to the list ends it.
  class Reader {
   public:
    explicit Reader(const PostingList& list);

    // Moves to the first posting at or after `target`, and gives its document or kNoDoc.
    DocId seek(DocId target) {
      if (at_.doc >= target) return at_.doc;
      if (target > block_->last && !enter_block_with(target)) return kNoDoc;
      Decoder decoder = at_;
      while (decoder.doc < target) decoder.step();
      at_ = decoder;
      return at_.doc;
    }
    std::string_view detail() const { return at_.detail; }

   private:
    bool enter_block_with(DocId target);

    const Block* block_;
    const Block* end_;
    Decoder at_;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t memory_bytes() const { return memory_bytes_; }

  // Adds a posting, or replaces its detail.
  void set(DocId doc, std::string_view detail);
  // Does nothing if the document is absent.
  void erase(DocId doc);
  // A hint that this document's posting is about to change.
  void prefetch(DocId doc) const;
  // Frees up to `most_blocks`, and gives their number. Only this and destruction may follow.
  size_t release(size_t most_blocks);

  void check_invariants() const;

 private:
  static constexpr unsigned kSizeBits = 2;
  static constexpr size_t kSizeFollows = 3;
  // A string that grows by doubling has just this capacity on its way.
  static constexpr size_t kFullBlockBytes = 120;

  // Where a document is or belongs in its block.
  struct Place {
    size_t offset;
    DocId before;   // The document of the posting before, or zero.
    Decoder found;  // The posting at `offset`.
  };

  static void append_head(std::string& out, DocId gap, size_t detail_size);
  static Place find_place(const Block& block, DocId doc);
  static size_t bytes_of(const Block& block);

  std::span<const Block> blocks() const { return many_ ? std::span(*many_) : std::span(&only_, 1); }
  Block& block_at(size_t number) { return many_ ? (*many_)[number] : only_; }
  size_t block_for(DocId doc) const;
  void append(DocId doc, std::string_view detail);
  void splice(Block& block, size_t from, size_t to, std::string_view bytes);
  void insert_block(size_t number, Block block);
  void remove_block(size_t number);
  void split(size_t number);
  void join_if_sparse(size_t number);

  // Most terms are rare, and need only the one block.
  Block only_;
  std::unique_ptr<std::vector<Block>> many_;
  uint32_t size_ = 0;
  size_t memory_bytes_ = 0;  // Beyond this object.
};

}  // namespace rk::search
