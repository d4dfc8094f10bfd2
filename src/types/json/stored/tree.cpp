#include "types/json/stored/tree.hpp"

#include <algorithm>
#include <new>

#include "redkite/base/bytes.hpp"
#include "types/json/stored/packed.hpp"

namespace rk::json {
namespace {

constexpr size_t kFullPieceBytes = 1024;
// A piece that grows in the middle is split at this size, unless it is one item.
constexpr size_t kOverfullPieceBytes = 2048;
constexpr size_t kLargestPackedContainer = 4096;
constexpr size_t kBlocksPerRelease = 1024;

template <class T>
uint32_t take_number(ChunkVector<T>& table, ChunkVector<uint32_t>& unused) {
  if (unused.empty()) {
    table.emplace_back();
    return table.size() - 1;
  }
  const uint32_t number = unused.back();
  unused.pop_back();
  return number;
}

std::string_view static_mark(uint8_t wanted) {
  static constexpr char kMarks[] = {mark::kOpenArray, mark::kOpenObject, mark::kCloseArray,
                                    mark::kCloseObject, mark::kComma};
  return {&kMarks[wanted], 1};
}

const char* find_reference(const char* at, const char* end) {
  return find_mark(at, end, mark::kArrayNode, mark::kObjectNode);
}

}  // namespace

// What one change has taken out of the tree. The first few blocks are freed at once, and the rest in slices.
class Tree::Debris {
 public:
  Debris() = default;
  Debris(const Debris&) = delete;
  ~Debris() {
    if (heap_ != nullptr) garbage::add(std::move(heap_), 1, bytes_);
  }

  void add(const Piece& piece) {
    if (budget_ > 0) {
      --budget_;
      return Shareable::disown(piece.chunk);
    }
    heap().chunks.push_back(piece.chunk);
    bytes_ += sizeof(Chunk) + piece.capacity;
  }
  void add(NameIndex names) {
    if (names.release_some(budget_)) return;
    bytes_ += names.size() * NameIndex::kBytesPerName;
    heap().indexes.push_back(std::move(names));
  }

 private:
  struct Heap final : Garbage {
    bool release_some() override {
      size_t budget = kBlocksPerRelease;
      for (; budget > 0 && !chunks.empty(); --budget) {
        Shareable::disown(chunks.back());
        chunks.pop_back();
      }
      while (!indexes.empty() && indexes.back().release_some(budget)) indexes.pop_back();
      return chunks.empty() && indexes.empty();
    }

    std::vector<Chunk*> chunks;
    std::vector<NameIndex> indexes;
  };

  Heap& heap() {
    if (heap_ == nullptr) heap_ = std::make_unique<Heap>();
    return *heap_;
  }

  size_t budget_ = kBlocksPerRelease;
  std::unique_ptr<Heap> heap_;
  size_t bytes_ = 0;
};

Tree::Chunk* Tree::Chunk::make(size_t least_capacity) {
  const size_t total = Slab::size_with_header<Chunk>(least_capacity);
  RK_CHECK(total <= UINT32_MAX);
  return new (memory::chunks.allocate(total)) Chunk(total - sizeof(Chunk));
}

void Tree::Chunk::destroy(const Chunk* chunk) {
  memory::chunks.release(const_cast<Chunk*>(chunk), chunk->memory_bytes());
}

Tree::Tree(std::string_view packed) : nodes_(1) {
  pieces_.reserve(packed.size() / kFullPieceBytes + 4);
  add_pieces(0, 0, packed);
}

Tree::~Tree() {
  for (const Piece& piece : pieces_) {
    if (piece.chunk != nullptr) Shareable::disown(piece.chunk);
  }
}

size_t Tree::memory_bytes() const {
  return sizeof *this + chunk_bytes_ + pieces_.capacity() * (sizeof(Piece) + sizeof(Slot)) +
         nodes_.capacity() * sizeof(Node) + name_count_ * NameIndex::kBytesPerName;
}

std::unique_ptr<Box> Tree::clone() const {
  std::unique_ptr<Tree> copy(new Tree);
  copy->nodes_ = nodes_;
  copy->pieces_ = pieces_;
  copy->unused_nodes_ = unused_nodes_;
  copy->unused_pieces_ = unused_pieces_;
  copy->packed_bytes_ = packed_bytes_;
  copy->name_count_ = name_count_;
  for (Piece& piece : copy->pieces_) {
    if (piece.chunk == nullptr) continue;
    const std::string_view run = piece.run();
    copy->give_chunk(piece, run.size());
    copy_bytes(piece.chunk->bytes(), run);
  }
  return copy;
}

void Tree::compact(Relocator& relocator) {
  relocator.for_each(1, [&](size_t) {
    relocate(relocator, pieces_);
    relocate(relocator, nodes_);
    relocate(relocator, unused_pieces_);
    relocate(relocator, unused_nodes_);
  });
  relocator.for_each(pieces_.size(), [&](size_t i) {
    Piece& piece = pieces_[i];
    if (piece.chunk == nullptr || piece.chunk->is_shared()) return;
    if (relocator.wants(piece.chunk, piece.chunk->memory_bytes()))
      copy_to_new_chunk(piece, piece.size, {piece.run()});
  });
  for (Node& node : nodes_) {
    relocator.for_each(1, [&](size_t) { relocate(relocator, node.slots); });
    node.names.compact(relocator);
  }
}

bool Tree::release_some() {
  size_t budget = kBlocksPerRelease;
  for (; budget > 0 && !pieces_.empty(); --budget) {
    if (pieces_.back().chunk != nullptr) Shareable::disown(pieces_.back().chunk);
    pieces_.pop_back();
  }
  while (!nodes_.empty() && nodes_.back().names.release_some(budget) && budget > 0) {
    nodes_.pop_back();
    --budget;
  }
  return pieces_.empty() && nodes_.empty();
}

void Tree::check_invariants() const {
  size_t packed_bytes = 0;
  size_t slot_count = 0;
  size_t name_count = 0;
  size_t reference_count = 0;
  for (uint32_t number = 0; number < nodes_.size(); ++number) {
    const Node& node = nodes_[number];
    size_t index = 0;
    for (const Slot& slot : node.slots) {
      const Piece& piece = pieces_[slot.piece];
      const std::string_view run = piece.run();
      RK_CHECK(piece.node == number && slot.first_index == index && piece.capacity == piece.chunk->capacity);
      RK_CHECK(piece.item_count == count_items(run.data(), end_of(run)));
      RK_CHECK(piece.item_count == 1 || piece.size <= kOverfullPieceBytes);
      const size_t references = std::ranges::count_if(run, names_node);
      RK_CHECK(references == 0 || piece.may_name_nodes);
      for_each_name(number, run, [&](std::string_view name) { RK_CHECK(member(number, name).has_value()); });
      reference_count += references;
      index += piece.item_count;
      packed_bytes += piece.size;
    }
    RK_CHECK(index == node.item_count && node.names.size() == (node.is_object ? index : 0));
    slot_count += node.slots.size();
    name_count += node.names.size();
  }
  RK_CHECK(packed_bytes == packed_bytes_ && name_count == name_count_);
  RK_CHECK(slot_count + unused_pieces_.size() == pieces_.size());
  RK_CHECK(1 + reference_count + unused_nodes_.size() == nodes_.size());
}

size_t Tree::Node::slot_of(size_t index) const {
  return std::ranges::upper_bound(slots, index, {}, &Slot::first_index) - slots.begin() - 1;
}

Value Tree::value_in(uint32_t number, const char* at) const {
  const Piece& piece = pieces_[number];
  Value value(at, end_of(piece.run()), this, number);
  value.fills_block_ = piece.item_count == 1;
  return value;
}

Value Tree::item(uint32_t node, size_t index) const {
  const Slot& slot = nodes_[node].slots[nodes_[node].slot_of(index)];
  const std::string_view run = pieces_[slot.piece].run();
  return value_in(slot.piece, find_item(run.data(), end_of(run), index - slot.first_index));
}

std::optional<Value> Tree::member(uint32_t node, std::string_view name) const {
  std::optional<Value> value;
  nodes_[node].names.find(name, [&](uint32_t piece) {
    const std::string_view run = pieces_[piece].run();
    const char* found = find_member(run.data(), end_of(run), name);
    if (found != nullptr) value = value_in(piece, found + name.size() + 1);
    return found != nullptr;
  });
  return value;
}

void Tree::for_each_span(uint32_t number, SpanVisitor visit) const {
  const Node& node = nodes_[number];
  visit(nullptr, static_mark(node.is_object ? mark::kOpenObject : mark::kOpenArray));
  for (const Slot& slot : node.slots) {
    if (slot.first_index > 0) visit(nullptr, static_mark(mark::kComma));
    for_each_span_of(slot.piece, visit);
  }
  visit(nullptr, static_mark(node.is_object ? mark::kCloseObject : mark::kCloseArray));
}

void Tree::for_each_span_of(uint32_t number, SpanVisitor visit) const {
  const Piece& piece = pieces_[number];
  const char* end = end_of(piece.run());
  for (const char* at = piece.run().data(); at < end;) {
    const char* reference = piece.may_name_nodes ? find_reference(at, end) : end;
    if (reference > at) visit(piece.chunk, {at, reference});
    if (reference == end) return;
    for_each_span(node_at(reference), visit);
    at = reference + kNodeReferenceBytes;
  }
}

void Tree::for_each_name(uint32_t node, std::string_view run,
                         FunctionRef<void(std::string_view)> visit) const {
  if (!nodes_[node].is_object) return;
  for (const char* at = run.data(); at < end_of(run); at = skip_item(at, end_of(run)) + 1)
    visit(name_at(at, end_of(run)));
}

std::string Tree::add_node(std::string_view container) {
  const uint32_t node = take_number(nodes_, unused_nodes_);
  const bool is_object = container[0] == mark::kOpenObject;
  nodes_[node].is_object = is_object;
  add_pieces(node, 0, container.substr(1, container.size() - 2));
  return node_reference(is_object ? mark::kObjectNode : mark::kArrayNode, node);
}

void Tree::add_pieces(uint32_t node, size_t slot, std::string_view run) {
  std::vector<Slot> added;
  std::string filling;  // Only for a piece that differs from its part of the run.
  for (const char* at = run.data(); at < end_of(run);) {
    Piece piece{.node = node};
    filling.clear();
    const char* unchanged = at;
    for (; at < end_of(run); ++piece.item_count) {
      const char* end = skip_item(at, end_of(run));
      const char* value = at;
      const bool is_large = size_t(end - at) > kLargestPackedContainer;
      if (is_large && nodes_[node].is_object) value = end_of(name_at(at, end)) + 1;
      const bool becomes_node = size_t(end - value) > kLargestPackedContainer && opens_container(*value);
      const size_t size = filling.size() + ((becomes_node ? value + kNodeReferenceBytes : end) - unchanged);
      if (piece.item_count > 0 && size > kFullPieceBytes) break;
      if (becomes_node) {
        filling.append(unchanged, value).append(add_node({value, end}));
        unchanged = end;
      }
      at = end + 1;
    }
    std::string_view bytes(unchanged, at - 1);
    if (!filling.empty()) bytes = filling.append(bytes);
    piece.size = bytes.size();
    piece.may_name_nodes = find_reference(bytes.data(), end_of(bytes)) != end_of(bytes);
    give_chunk(piece, bytes.size());
    copy_bytes(piece.chunk->bytes(), bytes);
    packed_bytes_ += bytes.size();
    const uint32_t number = take_number(pieces_, unused_pieces_);
    pieces_[number] = piece;
    added.push_back({number, 0});
    for_each_name(node, bytes, [&](std::string_view name) { nodes_[node].names.add(name, number); });
  }
  ChunkVector<Slot>& slots = nodes_[node].slots;
  slots.insert(slots.begin() + slot, added.begin(), added.end());
  renumber(node, slot, slot + added.size());
}

void Tree::renumber(uint32_t number, size_t first, size_t last) {
  Node& node = nodes_[number];
  uint32_t index = 0;
  if (first > 0) index = node.slots[first - 1].first_index + pieces_[node.slots[first - 1].piece].item_count;
  for (size_t i = first; i < last; ++i) {
    node.slots[i].first_index = index;
    index += pieces_[node.slots[i].piece].item_count;
  }
  // This wraps around if items have gone.
  const uint32_t growth = index - (last < node.slots.size() ? node.slots[last].first_index : node.item_count);
  for (Slot& slot : std::span(node.slots).subspan(last)) slot.first_index += growth;
  if (node.is_object) name_count_ += static_cast<int32_t>(growth);
  node.item_count += growth;
}

void Tree::give_chunk(Piece& piece, size_t capacity) {
  piece.chunk = Chunk::make(capacity);
  piece.capacity = piece.chunk->capacity;
  chunk_bytes_ += piece.chunk->memory_bytes();
}

void Tree::copy_to_new_chunk(Piece& piece, size_t capacity, std::initializer_list<std::string_view> parts) {
  const Chunk* old = piece.chunk;
  give_chunk(piece, capacity);
  char* to = piece.chunk->bytes();
  for (const std::string_view part : parts) to = copy_bytes(to, part);
  chunk_bytes_ -= old->memory_bytes();
  Shareable::disown(old);
}

void Tree::splice(uint32_t piece, std::string_view removed, std::string_view added) {
  Debris debris;
  drop_nodes_in(pieces_[piece], removed, debris);
  rewrite(piece, removed, added);
}

void Tree::rewrite(uint32_t number, std::string_view removed, std::string_view added) {
  Piece& piece = pieces_[number];
  const std::string_view before(piece.run().data(), removed.data());
  const std::string_view after(end_of(removed), end_of(piece.run()));
  const size_t size = before.size() + added.size() + after.size();
  if (size <= piece.capacity && size >= piece.capacity - piece.capacity / 4 && !piece.chunk->is_shared()) {
    char* place = piece.chunk->bytes() + before.size();
    if (added.size() != removed.size()) std::memmove(place + added.size(), after.data(), after.size());
    copy_bytes(place, added);
  } else {
    copy_to_new_chunk(piece, size + std::min(size, size_t{piece.size}) / 16, {before, added, after});
  }
  packed_bytes_ += size - piece.size;
  piece.size = size;
  const bool ends_in_container =
      piece.run().back() == mark::kCloseArray || piece.run().back() == mark::kCloseObject;
  if (piece.item_count > 1 ? size > kOverfullPieceBytes : ends_in_container && size > kLargestPackedContainer)
    split(number);
}

void Tree::split(uint32_t piece) {
  const uint32_t node = pieces_[piece].node;
  const std::string_view run = pieces_[piece].run();
  const size_t slot = std::ranges::find(nodes_[node].slots, piece, &Slot::piece) - nodes_[node].slots.begin();
  for_each_name(node, run, [&](std::string_view name) { nodes_[node].names.remove(name, piece); });
  nodes_[node].slots.erase(nodes_[node].slots.begin() + slot);
  add_pieces(node, slot, run);
  Debris debris;
  drop_piece(piece, debris);
}

void Tree::insert(uint32_t number, size_t index, std::string_view run) {
  Node& node = nodes_[number];
  if (node.slots.empty()) return add_pieces(number, 0, run);
  const size_t slot = node.slot_of(index);
  const uint32_t piece_number = node.slots[slot].piece;
  Piece& piece = pieces_[piece_number];
  const size_t place = index - node.slots[slot].first_index;
  const bool at_end = place == piece.item_count;
  if (piece.size + run.size() >= kFullPieceBytes && (place == 0 || at_end))
    return add_pieces(number, at_end ? slot + 1 : slot, run);

  // Of a run that is too long to count, the split that follows counts each piece anew.
  piece.item_count += std::min(count_items(run.data(), end_of(run)), kOverfullPieceBytes);
  renumber(number, slot, slot + 1);
  for_each_name(number, run, [&](std::string_view name) { node.names.add(name, piece_number); });
  const char* end = end_of(piece.run());
  if (at_end) return rewrite(piece_number, nothing_at(end), mark::kComma + std::string(run));
  rewrite(piece_number, nothing_at(find_item(piece.run().data(), end, place)),
          std::string(run) + mark::kComma);
}

void Tree::erase(uint32_t node, size_t first, size_t count) {
  if (count == 0) return;
  Debris debris;
  cut(node, first, count, Referred::kDropped, debris);
}

void Tree::erase_member(uint32_t node, std::string_view name) {
  const size_t last_index = nodes_[node].item_count - 1;
  const Value last = item(node, last_index);
  const std::string_view last_name = name_at(last.at_, last.end_);
  nodes_[node].names.remove(last_name, last.piece_);
  Debris debris;
  if (last_name == name) return cut(node, last_index, 1, Referred::kDropped, debris);

  const std::string moved(last.packed());
  cut(node, last_index, 1, Referred::kKept, debris);
  const Value value = *member(node, name);
  nodes_[node].names.remove(name, value.piece_);
  nodes_[node].names.add(name_at(moved.data(), end_of(moved)), value.piece_);
  pieces_[value.piece_].may_name_nodes |= std::ranges::any_of(moved, names_node);
  splice(value.piece_, {value.at_ - name.size() - 1, end_of(value.packed())}, moved);
}

void Tree::cut(uint32_t node, size_t first, size_t count, Referred referred, Debris& debris) {
  // Nothing here adds a node, since a piece that only loses items is never split.
  ChunkVector<Slot>& slots = nodes_[node].slots;
  const size_t first_slot = nodes_[node].slot_of(first);
  size_t kept_slots = first_slot;
  size_t slot = first_slot;
  for (size_t skipped = first - slots[slot].first_index; count > 0; ++slot) {
    const uint32_t number = slots[slot].piece;
    Piece& piece = pieces_[number];
    const size_t taken = std::min(count, piece.item_count - skipped);
    count -= taken;
    if (taken == piece.item_count) {
      if (referred == Referred::kDropped) drop_nodes_in(piece, piece.run(), debris);
      drop_piece(number, debris);
      continue;
    }
    const char* run_end = end_of(piece.run());
    const char* begin = find_item(piece.run().data(), run_end, skipped);
    const char* end = skip_item(find_item(begin, run_end, taken - 1), run_end);
    if (referred == Referred::kDropped) drop_nodes_in(piece, {begin, end}, debris);
    piece.item_count -= taken;
    rewrite(number, skipped > 0 ? std::string_view(begin - 1, end) : std::string_view(begin, end + 1), "");
    slots[kept_slots++] = slots[slot];
    skipped = 0;
  }
  slots.erase(slots.begin() + kept_slots, slots.begin() + slot);
  renumber(node, first_slot, kept_slots);
}

void Tree::drop_piece(uint32_t number, Debris& debris) {
  const Piece piece = std::exchange(pieces_[number], {});
  packed_bytes_ -= piece.size;
  chunk_bytes_ -= sizeof(Chunk) + piece.capacity;
  unused_pieces_.push_back(number);
  debris.add(piece);
}

void Tree::drop_nodes_in(const Piece& piece, std::string_view bytes, Debris& debris) {
  if (!piece.may_name_nodes) return;
  const char* end = end_of(bytes);
  for (const char* at = find_reference(bytes.data(), end); at != end; at = find_reference(at + 1, end)) {
    Node node = std::exchange(nodes_[node_at(at)], {});
    unused_nodes_.push_back(node_at(at));
    for (const Slot& slot : node.slots) {
      drop_nodes_in(pieces_[slot.piece], pieces_[slot.piece].run(), debris);
      drop_piece(slot.piece, debris);
    }
    name_count_ -= node.names.size();
    debris.add(std::move(node.names));
  }
}

}  // namespace rk::json
