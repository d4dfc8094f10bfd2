#include "types/list/chunked_list.hpp"

#include <algorithm>
#include <new>

#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

constexpr size_t kFullChunkBytes = 4096 - sizeof(Chunk);
constexpr size_t kChunksPerRelease = 1024;

// Where a packed list should start, so that its spare room suits more changes like this one. Pushing at the
// front needs a little room at the back too, for the size bytes.
size_t begin_for(const Splice& splice, size_t spare) {
  if (!splice.is_near_front() || splice.data_growth() <= 0) return 0;
  return spare - spare / (splice.data_growth() + 1);
}

class FrozenList final : public Frozen {
 public:
  explicit FrozenList(const ChunkIndex& index) : Frozen(index.element_count()) {
    chunks_.reserve(index.size());
    for (const ChunkIndex::Slot& slot : index.slots()) chunks_.emplace_back(*slot.chunk);
  }

  bool read_some(FunctionRef<void(const Element&)> visit) override {
    for (size_t bytes = 0; bytes < kSliceBytes && next_ < chunks_.size(); ++next_) {
      const Loan<Chunk> chunk = std::move(chunks_[next_]);
      const PackedList packed(chunk->bytes());
      packed.walk(End::kFront, 0, packed.count(), [visit](size_t, const PackedElement& element) {
        visit({.name = element.text()});
        return true;
      });
      bytes += chunk->size;
    }
    return next_ < chunks_.size();
  }

 private:
  std::vector<Loan<Chunk>> chunks_;
  size_t next_ = 0;
};

}  // namespace

void Chunk::destroy(const Chunk* chunk) {
  memory::chunks.release(const_cast<Chunk*>(chunk), chunk->memory_bytes());
}

ChunkedList::ChunkedList(std::string_view packed) {
  if (PackedList(packed).count() == 0) return;
  add_copy(0, packed);
  index_.reindex(0, 1);
}

ChunkedList::~ChunkedList() {
  for (const ChunkIndex::Slot& slot : index_.slots()) Shareable::disown(slot.chunk);
}

std::unique_ptr<Box> ChunkedList::clone() const {
  auto copy = std::make_unique<ChunkedList>();
  for (size_t at = 0; at < index_.size(); ++at) copy->add_copy(at, index_[at].chunk->bytes());
  copy->index_.reindex(0, index_.size());
  return copy;
}

std::unique_ptr<Frozen> ChunkedList::freeze() { return std::make_unique<FrozenList>(index_); }

void ChunkedList::compact(Relocator& relocator) {
  index_.compact(relocator);
  relocator.for_each(index_.size(), [&](size_t at) {
    Chunk* chunk = index_[at].chunk;
    if (!chunk->is_shared() && relocator.wants(chunk, chunk->memory_bytes()))
      replace_with_copy(at, chunk->capacity);
  });
}

void ChunkedList::check_invariants() const {
  size_t elements = 0;
  size_t packed_bytes = 0;
  size_t held_bytes = 0;
  for (size_t at = 0; at < index_.size(); ++at) {
    const Chunk& chunk = *index_[at].chunk;
    RK_CHECK(chunk.begin + chunk.size <= chunk.capacity);
    RK_CHECK(index_[at].count > 0 && index_[at].count == packed(at).count());
    RK_CHECK(index_.first_index_of(at) == elements && index_.find(elements) == at);
    size_t data_bytes = 0;
    packed(at).walk(End::kFront, 0, index_[at].count, [&data_bytes](size_t, const PackedElement& element) {
      data_bytes += element.stored_size();
      return true;
    });
    RK_CHECK(data_bytes == packed(at).data_bytes());
    elements += index_[at].count;
    packed_bytes += chunk.size;
    held_bytes += chunk.memory_bytes();
  }
  RK_CHECK(elements == size() && packed_bytes == packed_bytes_ && held_bytes == held_bytes_);
}

bool ChunkedList::release_some() {
  const size_t kept = index_.size() - std::min(index_.size(), kChunksPerRelease);
  for (size_t at = kept; at < index_.size(); ++at) vacate(at);
  index_.reindex(kept, index_.size());
  return kept == 0;
}

void ChunkedList::insert(size_t index, std::string_view element) {
  if (index_.size() == 0) return insert_in_new_chunk(0, element);
  size_t at = index_.find(index);
  size_t place = index - index_.first_index_of(at);
  if (place == 0 && at > 0 && has_room(at - 1, element)) place = index_[--at].count;
  if (has_room(at, element)) {
    apply(at, Splice(packed(at), place, 0, element));
    index_.reindex(at, at + 1);
  } else if (place == 0 || place == index_[at].count) {
    trim(at);
    insert_in_new_chunk(place == 0 ? at : at + 1, element);
  } else {
    split(at);
    insert(index, element);
  }
}

void ChunkedList::set(size_t index, std::string_view element) {
  const size_t at = index_.find(index);
  const Splice splice(packed(at), index - index_.first_index_of(at), 1, element);
  if (splice.size() <= kFullChunkBytes || splice.count() == 1) return apply(at, splice);
  erase(index, 1);
  insert(index, element);
}

void ChunkedList::erase(size_t first, size_t count) {
  const size_t first_slot = index_.find(first);
  size_t at = first_slot;
  for (size_t place = first - index_.first_index_of(at); count > 0; ++at, place = 0) {
    const size_t removed = std::min<size_t>(count, index_[at].count - place);
    if (removed == index_[at].count) {
      vacate(at);
    } else {
      apply(at, Splice(packed(at), place, removed));
    }
    count -= removed;
  }
  index_.reindex(first_slot, at);
}

size_t ChunkedList::remove(size_t nearest, End from, size_t limit, std::string_view element) {
  const size_t start = index_.find(nearest);
  const size_t available = from == End::kFront ? index_.size() - start : start + 1;
  size_t removed = 0;
  size_t searched = 0;
  for (; searched < available && removed < limit; ++searched) {
    const size_t at = from == End::kFront ? start + searched : start - searched;
    const Matches matches = packed(at).find(from, limit - removed, PackedElement(element));
    removed += matches.size();
    if (matches.size() == index_[at].count) {
      vacate(at);
    } else {
      for (const size_t place : matches) apply(at, Splice(packed(at), place, 1));
    }
  }
  const size_t first_slot = from == End::kFront ? start : start + 1 - searched;
  index_.reindex(first_slot, first_slot + searched);
  return removed;
}

bool ChunkedList::has_room(size_t at, std::string_view element) const {
  return index_[at].count < PackedList::kMaxCount &&
         index_[at].chunk->size + PackedElement(element).stored_size() + 1 <= kFullChunkBytes;
}

void ChunkedList::insert_in_new_chunk(size_t at, std::string_view element) {
  const Splice splice(PackedList({}), 0, 0, element);
  index_.insert(at, make_chunk(capacity_for(splice.size(), at == 0 || at == index_.size())));
  apply(at, splice);
  index_.reindex(at, at + 1);
}

void ChunkedList::add_copy(size_t at, std::string_view packed) {
  Chunk* chunk = make_chunk(packed.size());
  chunk->size = packed.copy(chunk->storage(), packed.size());
  packed_bytes_ += packed.size();
  index_.insert(at, chunk);
  index_[at].count = PackedList(packed).count();
}

void ChunkedList::split(size_t at) {
  const size_t count = index_[at].count;
  add_copy(at + 1, index_[at].chunk->bytes());
  apply(at, Splice(packed(at), count / 2, count - count / 2));
  apply(at + 1, Splice(packed(at + 1), 0, count / 2));
  trim(at);
  trim(at + 1);
  index_.reindex(at, at + 2);
}

// Gives back the spare room of a chunk that is not expected to grow.
void ChunkedList::trim(size_t at) {
  const Chunk* chunk = index_[at].chunk;
  if (Slab::good_size(sizeof(Chunk) + chunk->size) < chunk->memory_bytes())
    replace_with_copy(at, chunk->size);
}

void ChunkedList::replace_with_copy(size_t at, size_t capacity) {
  Chunk* chunk = index_[at].chunk;
  Chunk* copy = make_chunk(capacity);
  copy->size = chunk->bytes().copy(copy->storage(), chunk->size);
  index_[at].chunk = copy;
  retire(chunk);
}

void ChunkedList::apply(size_t at, const Splice& splice) {
  Chunk* const chunk = index_[at].chunk;
  const size_t size = splice.size();
  const bool at_an_end = at == 0 || at + 1 == index_.size();
  const bool wasteful = size < chunk->capacity / 2 && (!at_an_end || chunk->capacity > kFullChunkBytes);
  const bool stays = size <= chunk->capacity && !wasteful && !chunk->is_shared();
  Chunk* const target = stays ? chunk : make_chunk(capacity_for(size, at_an_end));

  const size_t spare = target->capacity - size;
  size_t begin = chunk->begin - (splice.is_near_front() ? splice.data_growth() : 0);
  if (!stays || begin > spare) begin = begin_for(splice, spare);  // Also if `begin` wrapped below zero.
  splice.write(chunk->bytes().data(), target->storage() + begin);

  packed_bytes_ += size - chunk->size;
  target->begin = begin;
  target->size = size;
  index_[at].chunk = target;
  index_[at].count = splice.count();
  if (!stays) retire(chunk);
}

void ChunkedList::vacate(size_t at) {
  packed_bytes_ -= index_[at].chunk->size;
  retire(std::exchange(index_[at].chunk, nullptr));
}

// Room at the ends is in proportion to the whole list, so that a long queue never regrows a chunk.
size_t ChunkedList::capacity_for(size_t size, bool at_an_end) const {
  const size_t roomy = size + (at_an_end ? packed_bytes_ : size) / 16;
  return std::max(size, std::min(roomy, kFullChunkBytes));
}

Chunk* ChunkedList::make_chunk(size_t capacity) {
  const size_t total = Slab::size_with_header<Chunk>(capacity);
  held_bytes_ += total;
  return new (memory::chunks.allocate(total)) Chunk(total - sizeof(Chunk));
}

void ChunkedList::retire(Chunk* chunk) {
  held_bytes_ -= chunk->memory_bytes();
  Shareable::disown(chunk);
}

}  // namespace rk
