// The large form of a document. Each array or object of more than 4 KB is a node, whose items lie in pieces
// of about 1 KB. A piece is a run in the packed form (packed.hpp), so smaller containers are just bytes in
// it.
//
//   node 0    [ node 1 ]                                  an array whose one element is the document
//   node 1    | "id":7,"rows":node 2 | "notes":"long" |    with an index of its names
//   node 2    | {..},{..},{..} | {..},{..} | {..} |        with the index of each piece's first element
//
// So reading or changing a value touches one piece for each node on the way to it. A reference to a node is
// always an item's whole value, and never lies inside a packed container.
//
// A snapshot takes a loan of each piece's chunk, and the tree copies a lent chunk rather than change it.
#pragma once

#include "redkite/base/memory/shared.hpp"
#include "redkite/storage/box.hpp"
#include "types/json/stored/name_index.hpp"
#include "types/json/value.hpp"

namespace rk::json {

class Tree final : public Box {
 public:
  // Its bytes follow it.
  struct Chunk : Shareable {
    explicit Chunk(uint32_t capacity) : capacity(capacity) {}
    static Chunk* make(size_t least_capacity);
    static void destroy(const Chunk* chunk);

    char* bytes() { return reinterpret_cast<char*>(this + 1); }
    size_t memory_bytes() const { return sizeof(Chunk) + capacity; }

    uint32_t capacity;
  };
  // The chunk is null for punctuation, whose bytes are static.
  using SpanVisitor = FunctionRef<void(const Chunk*, std::string_view)>;

  explicit Tree(std::string_view packed);
  ~Tree() override;

  size_t size() const override { return pieces_.size(); }
  size_t memory_bytes() const override;
  std::unique_ptr<Box> clone() const override;
  void compact(Relocator& relocator) override;
  bool release_some() override;
  void check_invariants() const;

  Value root() const { return item(0, 0); }
  // The size of all the pieces.
  size_t packed_bytes() const { return packed_bytes_; }
  void for_each_span(SpanVisitor visit) const { for_each_span_of(nodes_[0].slots[0].piece, visit); }

  size_t item_count(uint32_t node) const { return nodes_[node].item_count; }
  // Points to the start of the item, which in an object is its name. It must exist.
  Value item(uint32_t node, size_t index) const;
  std::optional<Value> member(uint32_t node, std::string_view name) const;
  void for_each_span(uint32_t node, SpanVisitor visit) const;

  // Replaces some bytes of a piece, which must be left with the same number of items and the same names.
  void splice(uint32_t piece, std::string_view removed, std::string_view added);
  // An object's new members go at its end.
  void insert(uint32_t node, size_t index, std::string_view run);
  // For arrays.
  void erase(uint32_t node, size_t first, size_t count);
  // The last member takes its place.
  void erase_member(uint32_t node, std::string_view name);

 private:
  class Debris;
  // What becomes of the nodes that some items refer to.
  enum class Referred { kDropped, kKept };

  struct Piece {
    std::string_view run() const { return {chunk->bytes(), size}; }

    Chunk* chunk = nullptr;  // Null while its number is unused.
    uint32_t size = 0;
    uint32_t capacity = 0;  // As in the chunk, which a large erasure has no time to look at.
    uint32_t node = 0;
    uint16_t item_count = 0;
    bool may_name_nodes = false;
  };
  struct Slot {
    uint32_t piece;
    uint32_t first_index;
  };
  struct Node {
    size_t slot_of(size_t index) const;

    ChunkVector<Slot> slots;
    NameIndex names;
    uint32_t item_count = 0;
    bool is_object = false;
  };

  Tree() = default;

  Value value_in(uint32_t piece, const char* at) const;
  void for_each_span_of(uint32_t piece, SpanVisitor visit) const;
  void for_each_name(uint32_t node, std::string_view run, FunctionRef<void(std::string_view)> visit) const;

  std::string add_node(std::string_view container);
  // Cuts a run into new pieces, and puts them before this slot.
  void add_pieces(uint32_t node, size_t slot, std::string_view run);
  // After a change to the slots in [first, last).
  void renumber(uint32_t node, size_t first, size_t last);
  // The piece's count and its node's names must already be as they will be after the change.
  void rewrite(uint32_t piece, std::string_view removed, std::string_view added);
  void split(uint32_t piece);
  void give_chunk(Piece& piece, size_t capacity);
  void copy_to_new_chunk(Piece& piece, size_t capacity, std::initializer_list<std::string_view> parts);
  // Takes items out of a node, but not their names out of its index.
  void cut(uint32_t node, size_t first, size_t count, Referred referred, Debris& debris);

  void drop_piece(uint32_t piece, Debris& debris);
  void drop_nodes_in(const Piece& piece, std::string_view bytes, Debris& debris);

  ChunkVector<Piece> pieces_;
  ChunkVector<Node> nodes_;
  ChunkVector<uint32_t> unused_pieces_;
  ChunkVector<uint32_t> unused_nodes_;
  size_t packed_bytes_ = 0;
  size_t chunk_bytes_ = 0;
  size_t name_count_ = 0;
};

}  // namespace rk::json
