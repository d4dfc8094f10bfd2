#include "features/search/index/posting_list.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"

namespace rk::search {

PostingList::Reader::Reader(const PostingList& list)
    : block_(list.blocks().data()), end_(block_ + list.blocks().size()), at_{block_->bytes.data()} {
  if (list.empty()) {
    at_.doc = kNoDoc;
  } else {
    at_.step();
  }
}

bool PostingList::Reader::enter_block_with(DocId target) {
  const auto is_before = [target](const Block& block) { return block.last < target; };
  ++block_;
  if (block_ != end_ && is_before(*block_)) block_ = std::partition_point(block_, end_, is_before);
  if (block_ == end_) {
    at_.doc = kNoDoc;
    return false;
  }
  at_ = {block_->bytes.data()};
  return true;
}

void PostingList::append_head(std::string& out, DocId gap, size_t detail_size) {
  append_varint(out, uint64_t{gap} << kSizeBits | std::min(detail_size, kSizeFollows));
  if (detail_size >= kSizeFollows) append_varint(out, detail_size);
}

PostingList::Place PostingList::find_place(const Block& block, DocId doc) {
  RK_DCHECK(!block.bytes.empty() && doc <= block.last);
  for (Decoder decoder{block.bytes.data()};;) {
    const size_t offset = decoder.next - block.bytes.data();
    const DocId before = decoder.doc;
    decoder.step();
    if (decoder.doc >= doc) return {offset, before, decoder};
  }
}

size_t PostingList::bytes_of(const Block& block) {
  const size_t capacity = block.bytes.capacity();
  return capacity <= std::string().capacity() ? 0 : capacity + 1;  // A short string is inside the object.
}

// The first whose last document is not before this one, or else the last.
size_t PostingList::block_for(DocId doc) const {
  const auto all = blocks();
  if (doc >= all.back().last) return all.size() - 1;
  return std::ranges::lower_bound(all, doc, {}, &Block::last) - all.begin();
}

void PostingList::prefetch(DocId doc) const {
  const Block& block = blocks()[block_for(doc)];
  prefetch_line(block.bytes.data() + (doc > block.last ? block.bytes.size() : 0));
}

void PostingList::set(DocId doc, std::string_view detail) {
  RK_DCHECK(doc != kNoDoc);
  if (empty() || doc > blocks().back().last) return append(doc, detail);
  const size_t number = block_for(doc);
  Block& block = block_at(number);
  const auto [offset, before, found] = find_place(block, doc);
  if (found.doc == doc && found.detail == detail) return;

  std::string bytes;
  append_head(bytes, doc - before, detail.size());
  bytes += detail;
  const char* replaced_end = found.next;
  if (found.doc != doc) {
    append_head(bytes, found.doc - doc, found.detail.size());
    replaced_end = found.detail.data();
    ++size_;
  }
  splice(block, offset, replaced_end - block.bytes.data(), bytes);
  if (block.bytes.size() > kFullBlockBytes) split(number);
}

void PostingList::append(DocId doc, std::string_view detail) {
  constexpr size_t kLongestUsualHead = 6;
  const size_t used = blocks().back().bytes.size();
  if (used > 0 && used + kLongestUsualHead + detail.size() > kFullBlockBytes)
    insert_block(blocks().size(), {});
  Block& block = block_at(blocks().size() - 1);
  memory_bytes_ -= bytes_of(block);
  append_head(block.bytes, doc - block.last, detail.size());
  block.bytes += detail;
  block.last = doc;
  memory_bytes_ += bytes_of(block);
  ++size_;
}

void PostingList::erase(DocId doc) {
  if (empty() || doc > blocks().back().last) return;
  const size_t number = block_for(doc);
  Block& block = block_at(number);
  const auto [offset, before, found] = find_place(block, doc);
  if (found.doc != doc) return;
  --size_;
  if (doc == block.last) {
    block.last = before;
    splice(block, offset, block.bytes.size(), {});
  } else {
    Decoder after = found;
    after.step();
    std::string head;
    append_head(head, after.doc - before, after.detail.size());
    splice(block, offset, after.detail.data() - block.bytes.data(), head);
  }
  if (!many_) return;
  if (block.bytes.empty()) return remove_block(number);
  join_if_sparse(number == 0 ? 0 : number - 1);
}

void PostingList::splice(Block& block, size_t from, size_t to, std::string_view bytes) {
  memory_bytes_ -= bytes_of(block);
  block.bytes.replace(from, to - from, bytes);
  if (block.bytes.size() < block.bytes.capacity() / 3) block.bytes.shrink_to_fit();
  memory_bytes_ += bytes_of(block);
}

void PostingList::insert_block(size_t number, Block block) {
  if (!many_) {
    many_ = std::make_unique<std::vector<Block>>(1);
    std::swap(many_->front(), only_);
    memory_bytes_ += sizeof(Block);
  }
  memory_bytes_ += sizeof(Block) + bytes_of(block);
  many_->insert(many_->begin() + number, std::move(block));
}

void PostingList::remove_block(size_t number) {
  memory_bytes_ -= sizeof(Block) + bytes_of((*many_)[number]);
  // Assigning a short string to a long one would keep the long one's memory, so this one is emptied first.
  std::string().swap((*many_)[number].bytes);
  many_->erase(many_->begin() + number);
  if (many_->size() < many_->capacity() / 4) many_->shrink_to_fit();
  if (many_->size() > 1) return;
  std::swap(only_, many_->front());
  many_.reset();
  memory_bytes_ -= sizeof(Block);
}

void PostingList::split(size_t number) {
  Block& lower = block_at(number);
  const char* start = lower.bytes.data();
  Decoder last_kept{start};
  last_kept.step();
  if (last_kept.doc == lower.last) return;  // It is one long posting.
  Decoder first_moved = last_kept;
  for (first_moved.step(); first_moved.doc != lower.last; first_moved.step()) {
    if (last_kept.next >= start + lower.bytes.size() / 2) break;
    last_kept = first_moved;
  }

  Block upper{.last = lower.last};
  append_head(upper.bytes, first_moved.doc, first_moved.detail.size());
  upper.bytes.append(lower.bytes, first_moved.detail.data() - start);
  lower.last = last_kept.doc;
  splice(lower, last_kept.next - start, lower.bytes.size(), {});
  insert_block(number + 1, std::move(upper));
}

void PostingList::join_if_sparse(size_t number) {
  Block& lower = (*many_)[number];
  const Block& upper = (*many_)[number + 1];
  if (lower.bytes.size() + upper.bytes.size() > kFullBlockBytes / 2) return;
  Decoder first{upper.bytes.data()};
  first.step();
  std::string bytes;
  append_head(bytes, first.doc - lower.last, first.detail.size());
  bytes.append(upper.bytes, first.detail.data() - upper.bytes.data());
  splice(lower, lower.bytes.size(), lower.bytes.size(), bytes);
  lower.last = upper.last;
  remove_block(number + 1);
}

size_t PostingList::release(size_t most_blocks) {
  const size_t count = many_ ? std::min(most_blocks, many_->size()) : 0;
  if (count > 0) many_->resize(many_->size() - count);
  return count;
}

void PostingList::check_invariants() const {
  RK_CHECK(!many_ || (many_->size() > 1 && only_.bytes.empty()));
  size_t count = 0;
  size_t bytes = many_ ? many_->size() * sizeof(Block) : 0;
  int64_t previous = -1;
  for (const Block& block : blocks()) {
    RK_CHECK(!block.bytes.empty() || empty());
    Decoder decoder{block.bytes.data()};
    for (; decoder.next < block.bytes.data() + block.bytes.size(); ++count) {
      decoder.step();
      RK_CHECK(decoder.doc > previous);
      previous = decoder.doc;
    }
    RK_CHECK(decoder.doc == block.last && decoder.next == block.bytes.data() + block.bytes.size());
    bytes += bytes_of(block);
  }
  RK_CHECK(count == size_ && bytes == memory_bytes_);
}

}  // namespace rk::search
