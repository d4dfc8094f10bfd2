#include "types/list/list.hpp"

#include <algorithm>

#include "types/common/packing.hpp"
#include "types/list/chunked_list.hpp"

namespace rk {
namespace {

// A change inside the entry may copy all of it, so longer lists are boxed.
constexpr size_t kMostBytesInEntry = 2048;
// Unless the elements are long: the copy is then small beside the work that each of them brings.
constexpr size_t kLongElementBytes = 128;
constexpr size_t kMostVeryLongElements = 32;

bool fits_in_entry(size_t count, size_t bytes) {
  if (bytes <= kMostBytesInEntry) return count <= PackedList::kMaxCount;
  if (bytes <= kMostWideBytes) return bytes >= count * kLongElementBytes;
  return bytes <= 2 * kMostWideBytes && count <= kMostVeryLongElements;
}

}  // namespace

size_t List::size() const { return boxed() ? box<ChunkedList>().size() : PackedList(bytes()).count(); }

// Follows the size at which Redis changes form by default, not ours.
std::string_view List::encoding() const {
  constexpr size_t kLargestListpack = 8192;
  const size_t packed_bytes = boxed() ? box<ChunkedList>().packed_bytes() : bytes().size();
  return packed_bytes + size() > kLargestListpack ? "quicklist" : "listpack";
}

StoredText List::at(size_t index) const {
  RK_DCHECK(index < size());
  if (!boxed()) return PackedList(bytes()).at(index);
  const auto& chunks = box<ChunkedList>();
  const size_t at = chunks.index().find(index);
  return chunks.packed(at).at(index - chunks.index().first_index_of(at));
}

template <class Visit>
void List::visit_elements(End from, size_t skipped, size_t count, Visit visit) const {
  if (count == 0) return;
  const size_t first = from == End::kFront ? skipped : size() - skipped - count;
  const size_t last = first + count;
  if (!boxed()) {
    PackedList(bytes()).walk(from, first, last, visit);
    return;
  }
  const auto& chunks = box<ChunkedList>();
  const size_t step = from == End::kFront ? 1 : -1;
  for (size_t at = chunks.index().find(from == End::kFront ? first : last - 1); count > 0; at += step) {
    const PackedList packed = chunks.packed(at);
    const size_t base = chunks.index().first_index_of(at);
    const size_t begin = std::max(first, base) - base;
    const size_t end = std::min(last - base, packed.count());
    const auto visit_in_run = [&](size_t place, const PackedElement& element) {
      return visit(base + place, element);
    };
    if (!packed.walk(from, begin, end, visit_in_run)) return;
    count -= end - begin;
  }
}

void List::walk(End from, size_t skipped, size_t count, FunctionRef<void(std::string_view)> visit) const {
  visit_elements(from, skipped, count, [visit](size_t, const PackedElement& element) {
    visit(element.text());
    return true;
  });
}

void List::for_each(FunctionRef<void(const Element&)> visit) const {
  walk(End::kFront, 0, size(), [visit](std::string_view element) { visit({.name = element}); });
}

void List::search(End from, size_t count, std::string_view element, FunctionRef<bool(size_t)> found) const {
  visit_elements(from, 0, count,
                 [sought = PackedElement(element), found](size_t index, const PackedElement& candidate) {
                   return candidate != sought || found(index);
                 });
}

std::optional<size_t> List::find(End from, std::string_view element) const {
  std::optional<size_t> nearest;
  search(from, size(), element, [&](size_t index) {
    nearest = index;
    return false;
  });
  return nearest;
}

void List::insert(size_t index, std::string_view element) {
  RK_DCHECK(index <= size());
  if (!splice_in_entry(index, 0, element)) change_chunks().insert(index, element);
}

void List::set(size_t index, std::string_view element) {
  RK_CHECK(index < size());
  if (!splice_in_entry(index, 1, element)) change_chunks().set(index, element);
}

void List::erase(size_t first, size_t count) {
  if (count == 0) return;
  RK_DCHECK(first + count <= size());
  if (splice_in_entry(first, count, std::nullopt)) return count_more_changes(count - 1);
  ChunkedList& chunks = change_chunks();
  chunks.erase(first, count);
  finish_erasing(chunks, count);
}

void List::keep(size_t first, size_t count) {
  if (count == size()) change_bytes();
  pop(End::kBack, size() - first - count);
  pop(End::kFront, first);
}

size_t List::remove(End from, size_t limit, std::string_view element) {
  if (limit == 0) return 0;
  if (!boxed()) {
    const Matches matches = PackedList(bytes()).find(from, limit, PackedElement(element));
    for (const size_t index : matches) erase(index, 1);
    return matches.size();
  }
  const std::optional<size_t> nearest = find(from, element);
  if (!nearest) return 0;
  ChunkedList& chunks = change_chunks();
  const size_t removed = chunks.remove(*nearest, from, limit, element);
  finish_erasing(chunks, removed);
  return removed;
}

void List::check_invariants() const {
  if (boxed()) box<ChunkedList>().check_invariants();
}

bool List::splice_in_entry(size_t first, size_t removed, std::optional<std::string_view> added) {
  if (boxed()) return false;
  const Splice splice(PackedList(bytes()), first, removed, added);
  const size_t size = splice.size();
  if (added && !fits_in_entry(splice.count(), size)) return false;
  char* packed = size > bytes().size() ? resize(size) : change_bytes();
  splice.write(packed, packed);
  if (size < bytes().size()) refit(size);
  return true;
}

ChunkedList& List::change_chunks() {
  return boxed() ? change_box<ChunkedList>() : become(std::make_unique<ChunkedList>(bytes()));
}

// Returns to the entry only well below its limits, lest a list near them change form at every push and pop.
void List::finish_erasing(ChunkedList& chunks, size_t erased) {
  count_more_changes(erased - 1);
  constexpr size_t kShortBytes = kMostBytesInEntry / 2;
  if (chunks.index().size() > 1 || chunks.packed_bytes() > kShortBytes ||
      chunks.size() > PackedList::kMaxCount / 2) {
    return;
  }
  char packed[kShortBytes];
  size_t size = 0;
  if (chunks.size() > 0) {
    size = chunks.index()[0].chunk->bytes().copy(packed, sizeof packed);
    chunks.erase(0, chunks.size());  // An empty box is freed at once.
  }
  std::copy_n(packed, size, overwrite(size, deadline()));
  count_more_changes(-1);  // The content is the same.
}

}  // namespace rk
