#include "types/array/array.hpp"

#include "types/array/leaves.hpp"

namespace rk::arrays {
namespace {

// In an entry, the index of the next insert comes before the run.
constexpr size_t kRunOffset = sizeof(uint64_t);

}  // namespace

const Leaves* Array::leaves() const { return boxed() ? &box<Leaves>() : nullptr; }

Run Array::inline_run() const { return exists() ? Run(bytes().substr(kRunOffset)) : Run(); }

size_t Array::count() const { return boxed() ? box<Leaves>().size() : inline_run().count(); }

size_t Array::run_count() const { return boxed() ? box<Leaves>().leaf_count() : 1; }

uint64_t Array::length() const {
  const Run last = boxed() ? box<Leaves>().last_run() : inline_run();
  return last.count() == 0 ? 0 : last.last_index() + 1;
}

uint64_t Array::next_insert() const {
  if (!exists()) return 0;
  return boxed() ? box<Leaves>().next_insert : load<uint64_t>(bytes().data());
}

std::optional<Cell> Array::at(uint64_t index) const {
  const Run run = boxed() ? box<Leaves>().run_for(index) : inline_run();
  const Positions found = run.positions_in({index, index});
  if (found.size() == 0) return std::nullopt;
  return run.cell_at(found.from);
}

size_t Array::count_in(Range range, size_t most) const {
  size_t count = 0;
  walk_runs(range, [&](const Run& /*run*/, Positions positions) {
    count += positions.size();
    return count < most;
  });
  return std::min(count, most);
}

void Array::walk_runs(Range range, RunVisitor visit) const {
  if (boxed()) return box<Leaves>().walk_runs(range, visit);
  const Run run = inline_run();
  const Positions positions = run.positions_in(range);
  if (positions.size() > 0) visit(run, positions);
}

size_t Array::set(uint64_t first_index, Argv values) {
  const size_t changes_after = changes() + values.size();
  size_t filled = 0;
  Run::Items items;
  while (!values.empty()) {
    const size_t count = std::min(values.size(), items.size());
    for (size_t at = 0; at < count; ++at) items[at] = {first_index++, Cell(values[at])};
    filled += put({items.data(), count});
    values = values.subspan(count);
  }
  count_changes_as(changes_after);
  return filled;
}

size_t Array::put(std::span<const Item> items) {
  if (boxed()) return change_box<Leaves>().put(items);
  const Run run = inline_run();
  const Splice splice = Splice::to_put(run, items);
  if (splice.fits()) {
    splice_in_entry(splice);
    return splice.count() - run.count();
  }
  auto large = std::make_unique<Leaves>(run);
  large->next_insert = next_insert();
  return become(std::move(large)).put(items);
}

void Array::splice_in_entry(const Splice& splice) {
  const size_t old_size = bytes().size();
  const size_t size = kRunOffset + splice.size();
  char* const data = size > old_size ? resize(size) : change_bytes();
  if (old_size == 0) store<uint64_t>(data, 0);
  splice.write(data + kRunOffset, data + kRunOffset);
  if (size < old_size) refit(size);
}

size_t Array::erase(Range range) {
  const size_t erased = count_in(range);
  if (erased == 0) return 0;
  const size_t changes_after = changes() + erased;
  if (boxed()) {
    change_box<Leaves>().erase(range);
    return_to_entry_if_small();
  } else {
    const Run run = inline_run();
    splice_in_entry(Splice(run, run.positions_in(range)));
  }
  count_changes_as(changes_after);
  return erased;
}

// Only well below the limits of a run, lest an array near them change form at every command.
void Array::return_to_entry_if_small() {
  constexpr size_t kMostBytes = 1000;
  const auto& large = box<Leaves>();
  const Run run = large.last_run();
  if (large.leaf_count() > 1 || run.count() > Run::kMostItems / 2 || run.bytes().size() > kMostBytes) return;
  char packed[kRunOffset + kMostBytes];
  store(packed, large.next_insert);
  const size_t size = kRunOffset + run.bytes().copy(packed + kRunOffset, kMostBytes);
  std::copy_n(packed, size, overwrite(size, deadline()));
}

void Array::seek(uint64_t next_insert) {
  if (boxed()) {
    change_box<Leaves>().next_insert = next_insert;
  } else {
    store(change_bytes(), next_insert);
  }
}

void Array::note_next_insert(uint64_t next_insert) {
  seek(next_insert);
  count_changes_as(changes() - 1);
}

uint64_t Array::insert(Argv values) {
  const uint64_t first = next_insert();
  set(first, values);
  note_next_insert(first + values.size());
  return first + values.size() - 1;
}

uint64_t Array::insert_in_ring(uint64_t ring_size, Argv values) {
  const uint64_t old_length = length();
  uint64_t next = next_insert();
  const bool has_wrapped = next != 0 && next < old_length;
  if (old_length > ring_size || (old_length < ring_size && has_wrapped)) {
    unwind_ring(ring_size);
    next = next_insert();
  }
  while (!values.empty()) {
    if (next >= ring_size) next %= ring_size;
    const size_t count = std::min(values.size(), ring_size - next);
    set(next, values.first(count));
    next += count;
    values = values.subspan(count);
  }
  note_next_insert(next);
  return next - 1;
}

size_t Array::unbroken_count_down_from(uint64_t index, size_t most) const {
  size_t count = 0;
  walk({index, 0}, [&](const Item& item) {
    if (count == most || item.index != index - count) return false;
    ++count;
    return true;
  });
  return count;
}

// For a ring that changes its size. Keeps the newest elements, as far back as the first gap, and numbers them
// anew from 0.
void Array::unwind_ring(uint64_t ring_size) {
  const size_t old_changes = changes();
  const uint64_t old_length = length();
  const uint64_t newest = next_insert() == 0 ? old_length - 1 : (next_insert() - 1) % old_length;
  const size_t most = std::min(ring_size, old_length);
  const size_t newer = unbroken_count_down_from(newest, most);
  const size_t older = newer == newest + 1 ? unbroken_count_down_from(old_length - 1, most - newer) : 0;

  auto unwound = std::make_unique<Leaves>();
  const auto keep = [&](const Run& run, Positions positions) {
    Run::Items items;
    run.unpack(positions, items);
    for (size_t at = 0; at < positions.size(); ++at) items[at].index = unwound->next_insert++;
    unwound->put({items.data(), positions.size()});
    return true;
  };
  if (older > 0) walk_runs({old_length - older, old_length - 1}, keep);
  if (newer > 0) walk_runs({newest + 1 - newer, newest}, keep);
  become(std::move(unwound));
  return_to_entry_if_small();
  count_changes_as(old_changes);
}

}  // namespace rk::arrays
