#include "types/array/leaves.hpp"

#include <new>

namespace rk::arrays {
namespace {

template <class Iterator>
Iterator before(Iterator place) {
  return --place;
}

template <class Iterator>
Iterator after(Iterator place) {
  return ++place;
}

// Two runs of this size are sure to fit into one, even if each index grows by eight bytes.
bool is_small(const Run& run) { return run.count() <= 40 && run.bytes().size() <= 600; }

}  // namespace

void Leaf::destroy(const Leaf* leaf) {
  memory::chunks.release(const_cast<Leaf*>(leaf), leaf->memory_bytes());
}

Leaves::Leaves(const Run& first) : count_(first.count()) {
  if (count_ > 0) add_leaf(0, first);
}

Leaves::~Leaves() {
  for (const Slot& slot : slots_) Shareable::disown(slot.leaf);
}

std::unique_ptr<Box> Leaves::clone() const {
  auto copy = std::make_unique<Leaves>();
  for (const Slot& slot : slots_) copy->add_leaf(slot.fence, slot.leaf->run());
  copy->count_ = count_;
  copy->next_insert = next_insert;
  return copy;
}

void Leaves::compact(Relocator& relocator) {
  slots_.compact(relocator, [&](Slot& slot) {
    if (slot.leaf->is_shared()) return;
    // With one owner, a leaf is plain bytes.
    slot.leaf = static_cast<Leaf*>(relocator.move<void>(slot.leaf, slot.leaf->memory_bytes()));
  });
}

bool Leaves::release_some() {
  constexpr size_t kLeavesPerRelease = 1024;
  for (size_t left = kLeavesPerRelease; left > 0 && !slots_.empty(); --left)
    remove_leaf(before(slots_.end()));
  return slots_.empty();
}

memory::TransientVector<Loan<Leaf>> Leaves::lend() const {
  memory::TransientVector<Loan<Leaf>> loans;
  loans.reserve(slots_.size());
  for (const Slot& slot : slots_) loans.emplace_back(*slot.leaf);
  return loans;
}

void Leaves::check_invariants() const {
  size_t count = 0;
  size_t held_bytes = 0;
  uint64_t lowest_free = 0;
  for (const Slot& slot : slots_) {
    const Run run = slot.leaf->run();
    RK_CHECK(run.count() > 0 && run.count() <= Run::kMostItems && slot.leaf->size <= slot.leaf->capacity);
    RK_CHECK(lowest_free <= slot.fence && slot.fence <= run.index_at(0));
    lowest_free = run.last_index() + 1;
    count += run.count();
    held_bytes += slot.leaf->memory_bytes();
  }
  RK_CHECK(count == count_ && held_bytes == held_bytes_);
}

Leaves::Place Leaves::slot_after(uint64_t index) const {
  return slots_.empty() || slots_.back().fence <= index ? slots_.end() : slots_.lower_bound(index + 1);
}

Run Leaves::run_for(uint64_t index) const {
  const Place next = slot_after(index);
  return next == slots_.begin() ? Run() : before(next)->leaf->run();
}

void Leaves::walk_runs(Range range, RunVisitor visit) const {
  const auto visit_leaf = [&](Place place) {
    const Run run = place->leaf->run();
    const Positions positions = run.positions_in(range);
    return positions.size() == 0 || visit(run, positions);
  };
  Place place = slot_after(range.start);
  if (range.descends()) {
    while (place != slots_.begin() && visit_leaf(--place) && place->fence > range.end) continue;
    return;
  }
  if (place != slots_.begin()) --place;
  while (place != slots_.end() && place->fence <= range.end && visit_leaf(place)) ++place;
}

size_t Leaves::put(std::span<const Item> items) {
  const size_t old_count = count_;
  while (!items.empty()) items = items.subspan(put_some(items));
  return count_ - old_count;
}

size_t Leaves::put_some(std::span<const Item> items) {
  const Place next = slot_after(items.front().index);
  if (next == slots_.begin()) {
    add_leaf(0, Run());
    return 0;
  }
  while (next != slots_.end() && items.back().index >= next->fence) items = items.first(items.size() - 1);
  const Place place = before(next);
  const Run run = place->leaf->run();
  if (items.size() == 1 && !place->leaf->is_shared() &&
      run.try_to_overwrite(items[0], place->leaf->storage()))
    return 1;
  Splice splice = Splice::to_put(run, items);
  while (!splice.fits() && items.size() > 1) {
    const size_t excess = splice.count() - std::min(splice.count(), Run::kMostItems);
    items = items.first(excess > 0 ? std::max<size_t>(items.size() - excess, 1) : items.size() / 2);
    splice = Splice::to_put(run, items);
  }
  if (!splice.fits()) {
    make_room(place, splice.removed());
    return 0;
  }
  apply(place, splice);
  if (splice.size() < run.bytes().size()) join_if_small(place);
  return items.size();
}

// An array that grows at either end of a leaf leaves it full. The new leaf is empty until the caller goes on.
void Leaves::make_room(Place place, Positions changed) {
  Leaf* const full = place->leaf;
  const Run run = full->run();
  if (changed.to == 0) {
    slots_.change(place).leaf = make_leaf(0);
    return slots_.insert({run.index_at(0), full});
  }
  if (changed.from == run.count()) {
    const uint64_t fence = run.last_index() + 1;
    if (Slab::size_with_header<Leaf>(full->size) < full->memory_bytes()) {
      slots_.change(place).leaf = copy_of(run);
      retire(full);
    }
    return add_leaf(fence, Run());
  }
  const size_t middle = run.count() / 2;
  const Splice upper_half(run, {0, middle});
  const Slot upper{run.index_at(middle), make_leaf(upper_half.size())};
  upper_half.write(run.bytes().data(), upper.leaf->storage());
  upper.leaf->size = upper_half.size();
  count_ += upper_half.count();
  apply(place, Splice(run, {middle, run.count()}));
  slots_.insert(upper);
}

// A leaf may end up a little too large to fit, since a gap makes a dense run store its indexes.
void Leaves::erase(Range range) {
  for (Place next = slot_after(range.high()); next != slots_.begin();) {
    const Place place = before(next);
    const uint64_t fence = place->fence;
    const Run run = place->leaf->run();
    const Positions positions = run.positions_in(range);
    if (positions.size() == run.count()) {
      count_ -= run.count();
      remove_leaf(place);
    } else if (positions.size() > 0) {
      apply(place, Splice(run, positions));
      join_if_small(place);
    }
    if (fence <= range.low()) return;
    next = slot_after(fence - 1);
  }
}

void Leaves::join_if_small(Place place) {
  if (!is_small(place->leaf->run())) return;
  if (place != slots_.begin() && is_small(before(place)->leaf->run())) return join(before(place), place);
  if (after(place) != slots_.end() && is_small(after(place)->leaf->run())) join(place, after(place));
}

void Leaves::join(Place lower, Place upper) {
  const Run kept = lower->leaf->run();
  const Run moved = upper->leaf->run();
  Run::Items room;
  apply(lower, Splice(kept, {kept.count(), kept.count()}, moved.unpack({0, moved.count()}, room)));
  count_ -= moved.count();
  remove_leaf(upper);
}

void Leaves::apply(Place place, const Splice& splice) {
  // Only the last leaf is expected to grow. Its spare room is in proportion to the whole array.
  constexpr size_t kMostSpareBytes = 1024;
  Leaf* const old = place->leaf;
  const size_t size = splice.size();
  const size_t spare = old == slots_.back().leaf ? std::min(held_bytes_ / 16, kMostSpareBytes) : 0;
  const bool stays =
      size <= old->capacity && old->capacity <= (size + spare) * 17 / 16 + 16 && !old->is_shared();
  Leaf* const target = stays ? old : make_leaf(size + spare);
  count_ += splice.count() - old->run().count();
  splice.write(old->storage(), target->storage());
  target->size = size;
  if (stays) return;
  slots_.change(place).leaf = target;
  retire(old);
}

void Leaves::add_leaf(uint64_t fence, const Run& run) { slots_.insert({fence, copy_of(run)}); }

void Leaves::remove_leaf(Place place) {
  retire(place->leaf);
  slots_.erase(place);
}

Leaf* Leaves::make_leaf(size_t capacity) {
  const size_t bytes = Slab::size_with_header<Leaf>(capacity);
  held_bytes_ += bytes;
  return new (memory::chunks.allocate(bytes)) Leaf(bytes - sizeof(Leaf));
}

Leaf* Leaves::copy_of(const Run& run) {
  Leaf* const leaf = make_leaf(run.bytes().size());
  leaf->size = run.bytes().copy(leaf->storage(), run.bytes().size());
  return leaf;
}

void Leaves::retire(Leaf* leaf) {
  held_bytes_ -= leaf->memory_bytes();
  Shareable::disown(leaf);
}

}  // namespace rk::arrays
