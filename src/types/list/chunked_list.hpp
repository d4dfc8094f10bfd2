// The large form of a list: packed lists of up to 4 KB, each in a chunk with spare room on the side where it
// grows. An element too large for that has a chunk to itself.
//
// Freezing takes a loan of each chunk, and the list copies a lent chunk rather than change it.
#pragma once

#include "redkite/base/memory/shared.hpp"
#include "redkite/storage/box.hpp"
#include "types/list/chunk_index.hpp"
#include "types/list/packed_list.hpp"

namespace rk {

// Its bytes follow it.
struct Chunk : Shareable {
  explicit Chunk(uint32_t capacity) : capacity(capacity) {}
  static void destroy(const Chunk* chunk);

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1) + begin, size}; }
  char* storage() { return reinterpret_cast<char*>(this + 1); }
  size_t memory_bytes() const { return sizeof(Chunk) + capacity; }

  uint32_t capacity;
  uint32_t begin = 0;
  uint32_t size = 0;
};

class ChunkedList final : public Box {
 public:
  // Starts with the elements of one packed list.
  explicit ChunkedList(std::string_view packed = {});
  ~ChunkedList() override;

  size_t size() const override { return index_.element_count(); }
  size_t memory_bytes() const override { return sizeof *this + index_.memory_bytes() + held_bytes_; }
  std::unique_ptr<Box> clone() const override;
  std::unique_ptr<Frozen> freeze() override;
  void compact(Relocator& relocator) override;
  bool release_some() override;
  void check_invariants() const;

  // The size of all the packed lists.
  size_t packed_bytes() const { return packed_bytes_; }
  const ChunkIndex& index() const { return index_; }
  PackedList packed(size_t at) const { return PackedList(index_[at].chunk->bytes()); }

  // As in List.
  void insert(size_t index, std::string_view element);
  void set(size_t index, std::string_view element);
  void erase(size_t first, size_t count);
  // `nearest` is the index of the first match.
  size_t remove(size_t nearest, End from, size_t limit, std::string_view element);

 private:
  bool has_room(size_t at, std::string_view element) const;
  void insert_in_new_chunk(size_t at, std::string_view element);
  void add_copy(size_t at, std::string_view packed);
  void split(size_t at);
  void trim(size_t at);
  void replace_with_copy(size_t at, size_t capacity);
  // These two leave it to the caller to reindex.
  void apply(size_t at, const Splice& splice);
  void vacate(size_t at);

  size_t capacity_for(size_t size, bool at_an_end) const;
  Chunk* make_chunk(size_t capacity);
  void retire(Chunk* chunk);

  ChunkIndex index_;
  size_t packed_bytes_ = 0;
  size_t held_bytes_ = 0;
};

}  // namespace rk
