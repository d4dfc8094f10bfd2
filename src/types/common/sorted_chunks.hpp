// A sorted set of small items, kept in shared chunks. So a copy costs one pointer per chunk, and so does
// lending all the items to a snapshot. Any change ends all iterators and references.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <vector>

#include "redkite/base/memory/shared.hpp"
#include "types/common/chunk_allocator.hpp"

namespace rk {

// kKeyOf is the member, or function, that items are sorted by. Keys are unique.
template <class T, auto kKeyOf = std::identity{}>
class SortedChunks {
  using Key = std::remove_cvref_t<std::invoke_result_t<decltype(kKeyOf), const T&>>;
  struct Items : Shareable, InChunks, ChunkVector<T> {
    Items() = default;
    Items(auto first, auto last) : ChunkVector<T>(first, last) {}
    size_t memory_bytes() const { return sizeof *this + this->capacity() * sizeof(T); }
  };

  struct Chunk {
    Key first;
    Shared<Items> items;
  };

 public:
  class Iterator {
   public:
    const T& operator*() const { return (*chunk_->items)[index_]; }
    const T* operator->() const { return &**this; }
    Iterator& operator++() {
      if (++index_ == chunk_->items->size()) *this = Iterator(chunk_ + 1, 0);
      return *this;
    }
    Iterator& operator--() {
      if (index_ == 0) index_ = (--chunk_)->items->size();
      --index_;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    friend SortedChunks;
    Iterator(const Chunk* chunk, size_t index) : chunk_(chunk), index_(index) {}

    const Chunk* chunk_;
    size_t index_;
  };

  // The items as they were when it was made, to be read once, in order.
  class Lent {
   public:
    // Some item must be left. The reference dies at the next call.
    const T& next() {
      if (index_ == chunks_[chunk_]->size()) {
        chunks_[chunk_++] = {};
        index_ = 0;
      }
      return (*chunks_[chunk_])[index_++];
    }

   private:
    friend SortedChunks;

    std::vector<Loan<Items>> chunks_;
    size_t chunk_ = 0;
    size_t index_ = 0;
  };

  Lent lend() const {
    Lent lent;
    lent.chunks_.reserve(chunks_.size());
    for (const Chunk& chunk : chunks_) lent.chunks_.emplace_back(*chunk.items);
    return lent;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const { return empty() ? end() : Iterator(chunks_.data(), 0); }
  Iterator end() const { return {chunks_.data() + chunks_.size(), 0}; }
  const T& front() const { return chunks_.front().items->front(); }
  const T& back() const { return chunks_.back().items->back(); }

  // The first item whose key is not less than `key`.
  Iterator lower_bound(const Key& key) const {
    if (empty()) return end();
    const Chunk* chunk = &chunks_[chunk_for(key)];
    const size_t index = index_in(*chunk->items, key);
    return index == chunk->items->size() ? Iterator(chunk + 1, 0) : Iterator(chunk, index);
  }
  Iterator find(const Key& key) const {
    const Iterator found = lower_bound(key);
    return found != end() && key_of(*found) == key ? found : end();
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  // About how many items lie from `first` up to `last`, at no cost.
  static size_t rough_distance(Iterator first, Iterator last) {
    return (last.chunk_ - first.chunk_) * kChunkItems + last.index_ - first.index_;
  }

  // The item's key must stay as it is.
  T& change(Iterator at) { return chunks_[at.chunk_ - chunks_.data()].items.change()[at.index_]; }

  // The key must be absent.
  void insert(T item) {
    const Key key = key_of(item);
    const bool at_end = empty() || key_of(back()) < key;
    if (chunks_.empty() || (at_end && chunks_.back().items->size() == kChunkItems)) {
      chunks_.push_back({key, Shared<Items>::make()});
    }
    size_t number = at_end ? chunks_.size() - 1 : chunk_for(key);
    if (chunks_[number].items->size() == kChunkItems) {
      split(number);
      number = chunk_for(key);
    }
    Items& items = chunks_[number].items.change();
    items.insert(at_end ? items.end() : items.begin() + index_in(items, key), std::move(item));
    chunks_[number].first = key_of(items.front());
    ++size_;
  }

  void erase(Iterator at) {
    const size_t number = at.chunk_ - chunks_.data();
    Items& items = chunks_[number].items.change();
    items.erase(items.begin() + at.index_);
    --size_;
    if (!items.empty()) {
      chunks_[number].first = key_of(items.front());
      if (number > 0) join_if_sparse(number - 1);
    } else if (!empty() || items.capacity() > kChunkItems / 4) {
      // A lone small chunk is kept, so that a set that keeps filling and draining does not allocate.
      chunks_.erase(chunks_.begin() + number);
    }
  }

  // For Box::compact. `compact_item` moves what an item points to.
  void compact(Relocator& relocator, auto compact_item) {
    relocate(relocator, chunks_);
    relocator.for_each(chunks_.size(), [&](size_t number) {
      Shared<Items>& items = chunks_[number].items;
      if (items->is_shared()) return;
      if (relocator.wants(&*items, sizeof(Items))) items = Shared<Items>::make(std::move(items.change()));
      relocate<T>(relocator, items.change());
      for (T& item : items.change()) compact_item(item);
    });
  }
  void compact(Relocator& relocator) {
    compact(relocator, [](T&) {});
  }

  // Frees some chunks, and says whether all are gone. Only destruction may follow.
  bool release_some() {
    chunks_.resize(chunks_.size() - std::min<size_t>(chunks_.size(), 16));
    return chunks_.empty();
  }

 private:
  static constexpr size_t kChunkItems = sizeof(T) <= 32 ? 128 : 64;

  static Key key_of(const T& item) { return std::invoke(kKeyOf, item); }
  static size_t index_in(const Items& items, const Key& key) {
    const auto before = [&](const T& item) { return key_of(item) < key; };
    if (!before(items.front())) return 0;
    return std::partition_point(items.begin(), items.end(), before) - items.begin();
  }
  size_t chunk_for(const Key& key) const {
    const auto reaches = [&](const Chunk& chunk) { return chunk.first <= key; };
    return std::partition_point(chunks_.begin() + 1, chunks_.end(), reaches) - chunks_.begin() - 1;
  }

  void split(size_t number) {
    Items& lower = chunks_[number].items.change();
    const auto middle = lower.begin() + kChunkItems / 2;
    auto upper = Shared<Items>::make(std::make_move_iterator(middle), std::make_move_iterator(lower.end()));
    lower.erase(middle, lower.end());
    chunks_.insert(chunks_.begin() + number + 1, {key_of(upper->front()), upper});
  }
  void join_if_sparse(size_t number) {
    const Items& upper = *chunks_[number + 1].items;
    if (chunks_[number].items->size() + upper.size() > kChunkItems / 2) return;
    Items& lower = chunks_[number].items.change();
    lower.insert(lower.end(), upper.begin(), upper.end());
    chunks_.erase(chunks_.begin() + number + 1);
  }

  ChunkVector<Chunk> chunks_;
  size_t size_ = 0;
};

}  // namespace rk
