#include "types/sorted_set/rank_tree.hpp"

#include <algorithm>
#include <new>
#include <optional>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/storage/relocator.hpp"

namespace rk {
namespace {

constexpr size_t kCacheLineBytes = 64;

template <class T>
void prefetch_whole(const T& object) {
  for (size_t offset = 0; offset < sizeof object; offset += kCacheLineBytes) {
    prefetch_line(reinterpret_cast<const char*>(&object) + offset);
  }
}

bool lies_before(const Member* member, const Cut& cut) {
  return cut.follows(score_of(member), [member] { return member->key(); });
}

}  // namespace

template <class Slot, size_t kSlots>
struct RankTree::Node {
  static constexpr size_t kCapacity = kSlots;

  void insert(size_t index, const Slot* from, size_t count) {
    std::copy_backward(slots + index, slots + size, slots + size + count);
    std::copy_n(from, count, slots + index);
    size += count;
  }
  void insert(size_t index, Slot slot) { insert(index, &slot, 1); }
  void erase(size_t index, size_t count = 1) {
    std::copy(slots + index + count, slots + size, slots + index);
    size -= count;
  }

  uint32_t size = 0;
  Slot slots[kSlots];
};

template <class N>
N& RankTree::make_node() {
  node_bytes_ += sizeof(N);
  return *new (memory::chunks.allocate(sizeof(N))) N;
}

template <class N>
void RankTree::free_node(N& node) {
  node_bytes_ -= sizeof(N);
  memory::chunks.release(&node, sizeof(N));
}

template <class N>
RankTree::Branch RankTree::describe(const N& node) {
  if constexpr (std::is_same_v<N, Leaf>) {
    return {score_of(node.slots[0].template as<Member>()), node.slots[0], Address(&node), node.size};
  } else {
    uint32_t count = 0;
    for (size_t i = 0; i < node.size; ++i) count += node.slots[i].count;
    return {node.slots[0].first_score, node.slots[0].first, Address(&node), count};
  }
}

// The last child that starts before the cut, or else the first.
size_t RankTree::child_for(const Inner& inner, const Cut& cut) {
  prefetch_whole(inner);
  const Branch* rest = inner.slots + 1;
  const auto starts_before = [&cut](const Branch& child) {
    return cut.follows(child.first_score, [&child] { return child.first.as<Member>()->key(); });
  };
  return std::partition_point(rest, inner.slots + inner.size, starts_before) - rest;
}

// Each probe reads a member. Two rounds of probes that miss the cache together beat six that wait in turn.
size_t RankTree::count_before(const Leaf& leaf, const Cut& cut) {
  size_t count = 0;
  size_t end = leaf.size;
  for (const size_t stride : {8, 1}) {
    for (size_t i = count + stride - 1; i < end; i += stride) prefetch_line(leaf.slots[i].as<Member>());
    while (count + stride <= end && lies_before(leaf.slots[count + stride - 1].as<Member>(), cut))
      count += stride;
    end = std::min(end, count + stride - 1);
  }
  return count;
}

// Finds the leaf that the cut falls in, and adds the number of members before that leaf to `rank`.
const RankTree::Leaf& RankTree::descend(const Cut& cut, size_t& rank) const {
  const Branch* branch = &root_;
  for (int height = height_; height > 0; --height) {
    const Inner& inner = *branch->node.as<Inner>();
    branch = &inner.slots[child_for(inner, cut)];
    for (const Branch* earlier = inner.slots; earlier != branch; ++earlier) rank += earlier->count;
  }
  prefetch_whole(*branch->node.as<Leaf>());
  return *branch->node.as<Leaf>();
}

size_t RankTree::count_before(const Cut& cut) const {
  if (size() == 0) return 0;
  size_t rank = 0;
  const Leaf& leaf = descend(cut, rank);
  return rank + count_before(leaf, cut);
}

// Goes on along a leaf for as long as the scores stay within it.
void RankTree::count_below_each(std::span<const double> ascending, size_t* counts) const {
  const Leaf* leaf = nullptr;
  size_t before_leaf = 0;
  size_t in_leaf = 0;
  for (const double score : ascending) {
    if (leaf != nullptr && score <= score_of(leaf->slots[leaf->size - 1].as<Member>())) {
      while (score_of(leaf->slots[in_leaf].as<Member>()) < score) ++in_leaf;
    } else if (size() > 0) {
      const Cut cut(Cut::kBefore, score);
      before_leaf = 0;
      leaf = &descend(cut, before_leaf);
      in_leaf = count_before(*leaf, cut);
    }
    *counts++ = before_leaf + in_leaf;
  }
}

size_t RankTree::rank_of(const Member* member) const {
  size_t rank = 0;
  const Leaf& leaf = descend(Cut(Cut::kAfter, scored(member)), rank);
  return rank + index_of(leaf, member);
}

size_t RankTree::index_of(const Leaf& leaf, const Member* member) {
  size_t index = 0;
  while (index < leaf.size && leaf.slots[index].as<Member>() != member) ++index;
  RK_CHECK(index < leaf.size);
  return index;
}

void RankTree::visit(Ranks ranks, Order order, FunctionRef<void(Scored)> visitor) const {
  RK_CHECK(ranks.empty() || (ranks.begin < ranks.end && ranks.end <= size()));
  if (!ranks.empty()) visit(root_, height_, ranks, order, visitor);
}

// `ranks` count from the start of the branch.
void RankTree::visit(const Branch& branch, int height, Ranks ranks, Order order,
                     FunctionRef<void(Scored)> visitor) {
  const bool ascending = order == Order::kAscending;
  if (height == 0) {
    const std::span slots(branch.node.as<Leaf>()->slots + ranks.begin, ranks.size());
    for (const Address& slot : slots) prefetch_line(slot.as<Member>());
    for (size_t i = 0; i < slots.size(); ++i) {
      visitor(scored(slots[ascending ? i : slots.size() - 1 - i].as<Member>()));
    }
    return;
  }
  const Inner& inner = *branch.node.as<Inner>();
  size_t skipped = ascending ? ranks.begin : branch.count - ranks.end;
  for (size_t i = 0, left = ranks.size(); left > 0; ++i) {
    const Branch& child = inner.slots[ascending ? i : inner.size - 1 - i];
    if (skipped >= child.count) {
      skipped -= child.count;
      continue;
    }
    const size_t taken = std::min(left, child.count - skipped);
    const size_t begin = ascending ? skipped : child.count - skipped - taken;
    visit(child, height - 1, {begin, begin + taken}, order, visitor);
    left -= taken;
    skipped = 0;
  }
}

bool RankTree::is_full(const Branch& branch, int height) {
  return height == 0 ? branch.count == Leaf::kCapacity : branch.node.as<Inner>()->size == Inner::kCapacity;
}

// Makes room on the way down, so that a split never has to climb back up.
void RankTree::insert(const Member* member) {
  if (size() == 0) {
    root_.node = Address(&make_node<Leaf>());
  } else if (is_full(root_, height_)) {
    auto& top = make_node<Inner>();
    top.insert(0, root_);
    root_ = describe(top);
    ++height_;
  }
  const Cut cut(Cut::kBefore, scored(member));
  const bool is_first =
      size() == 0 || !cut.follows(root_.first_score, [this] { return root_.first.as<Member>()->key(); });
  Branch* branch = &root_;
  for (int height = height_;; --height) {
    ++branch->count;
    if (is_first) *branch = {score_of(member), Address(member), branch->node, branch->count};
    if (height == 0) break;
    Inner& inner = *branch->node.as<Inner>();
    size_t index = child_for(inner, cut);
    if (is_full(inner.slots[index], height - 1)) {
      if (height == 1) {
        make_room<Leaf>(inner, index);
      } else {
        make_room<Inner>(inner, index);
      }
      index = child_for(inner, cut);
    }
    branch = &inner.slots[index];
  }
  Leaf& leaf = *branch->node.as<Leaf>();
  prefetch_whole(leaf);
  leaf.insert(count_before(leaf, cut), Address(member));
}

template <class N>
void RankTree::share_evenly(Inner& parent, size_t left_index) {
  N& left = *parent.slots[left_index].node.as<N>();
  N& right = *parent.slots[left_index + 1].node.as<N>();
  const size_t half = (left.size + right.size) / 2;
  if (left.size > half) {
    right.insert(0, left.slots + half, left.size - half);
    left.size = half;
  } else {
    const size_t moved = half - left.size;
    left.insert(left.size, right.slots, moved);
    right.erase(0, moved);
  }
  parent.slots[left_index] = describe(left);
  parent.slots[left_index + 1] = describe(right);
}

// The child at `index` is full, and `parent` is not.
template <class N>
void RankTree::make_room(Inner& parent, size_t index) {
  const auto has_room = [&parent](size_t i) {
    return parent.slots[i].node.as<N>()->size <= N::kCapacity * 7 / 8;
  };
  if (index > 0 && has_room(index - 1)) return share_evenly<N>(parent, index - 1);
  if (index + 1 == parent.size || !has_room(index + 1))
    parent.insert(index + 1, {.node = Address(&make_node<N>())});
  share_evenly<N>(parent, index);
}

const Member* RankTree::erase_at(size_t rank) {
  RK_CHECK(rank < size());
  const Member* erased = nullptr;
  erase_below(root_, height_, rank, erased);
  if (size() == 0) {
    free_node(*root_.node.as<Leaf>());
  } else if (Inner* top = root_.node.as<Inner>(); height_ > 0 && top->size == 1) {
    root_ = top->slots[0];
    free_node(*top);
    --height_;
  }
  return erased;
}

void RankTree::erase_below(Branch& branch, int height, size_t rank, const Member*& erased) {
  --branch.count;
  if (height == 0) {
    Leaf& leaf = *branch.node.as<Leaf>();
    erased = leaf.slots[rank].as<Member>();
    leaf.erase(rank);
    if (rank == 0 && leaf.size > 0) branch = describe(leaf);
    return;
  }
  Inner& inner = *branch.node.as<Inner>();
  size_t index = 0;
  while (rank >= inner.slots[index].count) rank -= inner.slots[index++].count;
  erase_below(inner.slots[index], height - 1, rank, erased);
  if (height == 1) {
    refill<Leaf>(inner, index);
  } else {
    refill<Inner>(inner, index);
  }
  branch.first_score = inner.slots[0].first_score;
  branch.first = inner.slots[0].first;
}

// Keeps the child at `index` at least a third full.
template <class N>
void RankTree::refill(Inner& parent, size_t index) {
  if (parent.slots[index].node.as<N>()->size >= N::kCapacity / 3) return;
  const size_t left_index = index == 0 ? 0 : index - 1;
  N& left = *parent.slots[left_index].node.as<N>();
  N& right = *parent.slots[left_index + 1].node.as<N>();
  if (left.size + right.size >= N::kCapacity) return share_evenly<N>(parent, left_index);
  left.insert(left.size, right.slots, right.size);
  parent.slots[left_index] = describe(left);
  parent.erase(left_index + 1);
  free_node(right);
}

// Spreads slots evenly over as few nodes as can hold them.
template <class N, class SlotAt>
std::vector<RankTree::Branch> RankTree::build_level(size_t slot_count, SlotAt slot_at) {
  std::vector<Branch> level((slot_count + N::kCapacity - 1) / N::kCapacity);
  for (size_t i = 0, next = 0; i < level.size(); ++i) {
    N& node = make_node<N>();
    for (const size_t end = slot_count * (i + 1) / level.size(); next < end; ++next) {
      node.slots[node.size++] = slot_at(next);
    }
    level[i] = describe(node);
  }
  return level;
}

void RankTree::build(std::span<const Keyed> ascending) {
  RK_CHECK(size() == 0);
  if (ascending.empty()) return;
  auto level = build_level<Leaf>(ascending.size(), [&](size_t i) { return Address(ascending[i].member); });
  for (; level.size() > 1; ++height_)
    level = build_level<Inner>(level.size(), [&](size_t i) { return level[i]; });
  root_ = level[0];
}

void RankTree::replace(const Member* from, const Member* to) {
  const Cut cut(Cut::kAfter, scored(from));
  Branch* branch = &root_;
  for (int height = height_;; --height) {
    if (branch->first.as<Member>() == from) branch->first = Address(to);
    if (height == 0) break;
    Inner& inner = *branch->node.as<Inner>();
    branch = &inner.slots[child_for(inner, cut)];
  }
  Leaf& leaf = *branch->node.as<Leaf>();
  leaf.slots[index_of(leaf, from)] = Address(to);
}

// Goes down to every so many ranks. No leaf but the root has fewer members, so that reaches every node.
void RankTree::compact(Relocator& relocator) {
  constexpr size_t kStride = Leaf::kCapacity / 3;
  relocator.for_each((size() + kStride - 1) / kStride, [&](size_t unit) {
    size_t rank = unit * kStride;
    Branch* branch = &root_;
    for (int height = height_; height > 0; --height) {
      Inner* inner = relocator.move(branch->node.as<Inner>(), sizeof(Inner));
      branch->node = Address(inner);
      for (branch = inner->slots; rank >= branch->count; ++branch) rank -= branch->count;
    }
    branch->node = Address(relocator.move(branch->node.as<Leaf>(), sizeof(Leaf)));
  });
}

RankTree::~RankTree() {
  while (!release_some()) {
  }
}

bool RankTree::release_some() {
  size_t budget = 1024;
  if (size() != 0 && release_below(root_, height_, budget)) root_.count = 0;
  return size() == 0;
}

// Frees nodes from the back while the budget lasts. Returns whether the whole branch is gone.
bool RankTree::release_below(const Branch& branch, int height, size_t& budget) {
  if (height == 0) {
    if (budget == 0) return false;
    --budget;
    free_node(*branch.node.as<Leaf>());
    return true;
  }
  Inner& inner = *branch.node.as<Inner>();
  for (; inner.size > 0; --inner.size) {
    if (!release_below(inner.slots[inner.size - 1], height - 1, budget)) return false;
  }
  free_node(inner);
  return true;
}

void RankTree::check_invariants() const {
  RK_CHECK(node_bytes_ == (size() == 0 ? 0 : check_branch(root_, height_)));
  std::optional<Scored> previous;
  visit({0, size()}, Order::kAscending, [&previous](Scored element) {
    RK_CHECK(!previous || *previous < element);
    previous = element;
  });
}

// Gives the bytes of the branch's nodes.
size_t RankTree::check_branch(const Branch& branch, int height) {
  const auto check_node = [&branch]<class N>(const N& node) {
    RK_CHECK(node.size > 0 && node.size <= N::kCapacity);
    const Branch described = describe(node);
    RK_CHECK(branch.count == described.count && branch.first_score == described.first_score);
    RK_CHECK(branch.first.as<Member>() == described.first.as<Member>());
    return sizeof node;
  };
  if (height == 0) return check_node(*branch.node.as<Leaf>());
  const Inner& inner = *branch.node.as<Inner>();
  RK_CHECK(inner.size > 1);  // So every child has a neighbour to share with.
  size_t bytes = check_node(inner);
  for (const Branch& child : std::span(inner.slots, inner.size)) bytes += check_branch(child, height - 1);
  return bytes;
}

}  // namespace rk
