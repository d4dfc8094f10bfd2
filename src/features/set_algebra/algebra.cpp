#include "features/set_algebra/algebra.hpp"

#include <algorithm>
#include <cmath>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"

namespace rk::algebra {
namespace {

// For a count that stops at a limit.
constexpr size_t kShortestPage = 16;

// Gives whether to go on.
using Step = FunctionRef<bool(Batch&)>;

bool is_plain(const Operand& operand) {
  return operand.entry != nullptr && operand.entry->type() == Set::kType;
}

// A step may come after one that said to stop, until a page of about `page` members is over.
void walk_set(const Set& set, size_t page, Step step) {
  // The digits of a name that is packed as a number die with its visit. Any other name stays where it is.
  constexpr size_t kLongestNumber = 20;
  const bool packed = set.may_pack_numbers();
  char copied[Subset::kCapacity][kLongestNumber];
  Batch batch;
  bool goes_on = true;
  const auto flush = [&] {
    std::fill_n(batch.scores.begin(), batch.size, 1);
    goes_on = step(batch);
    batch.size = 0;
  };
  Cursor cursor = 0;
  do {
    cursor = set.scan(cursor, page, [&](const Element& member) {
      char* copy = copied[batch.size];
      const bool copies = packed && member.name.size() <= kLongestNumber;
      batch.names[batch.size++] =
          copies ? std::string_view(copy, copy_bytes(copy, member.name)) : member.name;
      if (batch.size == Subset::kCapacity) flush();
    });
    if (batch.size > 0) flush();
  } while (cursor != 0 && goes_on);
}

void walk(const Operand& operand, Step step, size_t page = SIZE_MAX) {
  if (is_plain(operand)) return walk_set(*View<Set>(operand.entry), page, step);
  const View<SortedSet> set(operand.entry);
  const size_t size = set->size();
  Batch batch;
  for (size_t rank = 0; rank < size; rank += Subset::kCapacity) {
    size_t count = 0;
    set->visit({rank, std::min(rank + Subset::kCapacity, size)}, Order::kAscending, [&](Scored element) {
      batch.names[count] = element.name;
      batch.scores[count++] = element.score;
    });
    batch.size = count;
    if (!step(batch)) return;
  }
}

// Which of the batch's names the operand has, with its scores for them.
Subset look_up(const Operand& operand, const Batch& batch, double* scores) {
  if (!is_plain(operand)) return View<SortedSet>(operand.entry)->scores_of(batch.names_held(), scores);
  std::fill_n(scores, batch.size, 1);
  return View<Set>(operand.entry)->contains_each(batch.names_held());
}

Subset look_up(const Operand& operand, const Batch& batch) {
  double unused[Subset::kCapacity];
  return look_up(operand, batch, unused);
}

double weigh(Aggregate aggregate, const Operand& operand, double score) {
  return aggregate == Aggregate::kCount ? operand.weight : operand.weight * score;
}

// Infinities that cancel out, or meet a weight of zero, give zero.
double zero_if_nan(double score) { return std::isnan(score) ? 0 : score; }

double fold(Aggregate aggregate, double so_far, double score) {
  if (aggregate == Aggregate::kMin) return std::min(so_far, score);
  if (aggregate == Aggregate::kMax) return std::max(so_far, score);
  return zero_if_nan(so_far + score);
}

void walk_difference(Operands operands, size_t page, Step step) {
  // Small operands are quicker to merge than to ask one by one about every element.
  const size_t small_size = operands[0].size() / 2;
  const auto is_small = [small_size](const Operand& other) { return other.size() <= small_size; };
  Operands asked = operands.subspan(1);
  std::vector<Operand> sorted;
  Collection merged;
  if (asked.size() > 1 && std::ranges::count_if(asked, is_small) > 1) {
    sorted.assign(asked.begin(), asked.end());
    const auto large = std::partition(sorted.begin(), sorted.end(), is_small);
    merged.unite({sorted.begin(), large}, Aggregate::kSum);
    asked = {large, sorted.end()};
  }
  const auto sift = [&](Batch& batch) {
    const auto drop = [&batch](Subset dropped) { batch.keep(Subset::first(batch.size).without(dropped)); };
    if (!merged.elements().empty()) drop(merged.contains_each(batch));
    for (size_t i = 0; i < asked.size() && batch.size > 0; ++i) drop(look_up(asked[i], batch));
    return step(batch);
  };
  walk(operands[0], sift, page);
}

}  // namespace

void Batch::keep(Subset kept) {
  size_t count = 0;
  for (const size_t i : kept) {
    names[count] = names[i];
    scores[count++] = scores[i];
  }
  size = count;
}

size_t Operand::size() const {
  return is_plain(*this) ? View<Set>(entry)->size() : View<SortedSet>(entry)->size();
}

void intersect(Operands operands, Aggregate aggregate, BatchVisitor visit) {
  walk(operands[0], [&](Batch& batch) {
    for (double& score : std::span(batch.scores).first(batch.size))
      score = zero_if_nan(weigh(aggregate, operands[0], score));
    for (const Operand& other : operands.subspan(1)) {
      double scores[Subset::kCapacity];
      const Subset shared = look_up(other, batch, scores);
      if (shared.empty()) return true;
      for (const size_t i : shared)
        batch.scores[i] = fold(aggregate, batch.scores[i], weigh(aggregate, other, scores[i]));
      batch.keep(shared);
    }
    visit(batch);
    return true;
  });
}

size_t count_common(Operands operands, size_t limit) {
  size_t count = 0;
  const auto count_batch = [&](Batch& batch) {
    Subset common = Subset::first(batch.size);
    for (size_t i = 1; i < operands.size() && !common.empty(); ++i) {
      if (i > 1) batch.keep(common);
      common = look_up(operands[i], batch);
    }
    count += common.size();
    return count < limit;
  };
  walk(operands[0], count_batch, std::max(limit, kShortestPage));
  return std::min(count, limit);
}

void subtract(Operands operands, BatchVisitor visit) {
  walk_difference(operands, SIZE_MAX, [visit](Batch& batch) {
    visit(batch);
    return true;
  });
}

size_t count_difference(Operands operands, size_t limit) {
  size_t count = 0;
  walk_difference(operands, std::max(limit, kShortestPage), [&count, limit](Batch& batch) {
    count += batch.size;
    return count < limit;
  });
  return std::min(count, limit);
}

size_t count_union(Operands operands, size_t limit) {
  const Operand& last = operands.back();
  size_t count = last.size();
  if (count >= limit) return limit;
  if (operands.size() == 2) return count + count_difference(operands, limit - count);
  Collection others;
  others.unite(operands.first(operands.size() - 1), Aggregate::kSum);
  for (std::span<const Scored> rest = others.elements(); !rest.empty() && count < limit;) {
    Batch batch;
    batch.size = std::min(rest.size(), Subset::kCapacity);
    std::ranges::transform(rest.first(batch.size), batch.names.begin(), &Scored::name);
    count += batch.size - look_up(last, batch).size();
    rest = rest.subspan(batch.size);
  }
  return std::min(count, limit);
}

void Collection::append(const Batch& batch) {
  if (elements_.empty()) elements_.reserve(batch.size);
  for (size_t i = 0; i < batch.size; ++i) add(batch.names[i], batch.scores[i]);
}

void Collection::unite(Operands operands, Aggregate aggregate) {
  size_t largest = 0;
  size_t total = 0;
  for (const Operand& operand : operands) {
    largest = std::max(largest, operand.size());
    total += operand.size();
  }
  elements_.reserve(std::min(total, 2 * largest));
  reserve_slots(elements_.capacity());
  for (const Operand& operand : operands) {
    walk(operand, [&](const Batch& batch) {
      reserve_slots(elements_.size() + batch.size);
      uint32_t hashes[Subset::kCapacity];
      for (size_t i = 0; i < batch.size; ++i) {
        hashes[i] = hash_of(batch.names[i]);
        prefetch_line(&slots_[hashes[i] & (slots_.size() - 1)]);
      }
      for (size_t i = 0; i < batch.size; ++i) {
        const double score = zero_if_nan(weigh(aggregate, operand, batch.scores[i]));
        if (Slot& slot = slots_[slot_for(batch.names[i], hashes[i])]; slot.number != 0) {
          double& so_far = elements_[slot.number - 1].score;
          so_far = fold(aggregate, so_far, score);
        } else {
          add(batch.names[i], score);
          slot = {hashes[i], static_cast<uint32_t>(elements_.size())};
        }
      }
      return true;
    });
  }
}

Subset Collection::contains_each(const Batch& batch) const {
  RK_CHECK(!slots_.empty());
  Subset present;
  for (size_t i = 0; i < batch.size; ++i) {
    present.add_if(slots_[slot_for(batch.names[i], hash_of(batch.names[i]))].number != 0, i);
  }
  return present;
}

void Collection::add(std::string_view name, double score) {
  char* copy = static_cast<char*>(names_.allocate(name.size(), 1));
  elements_.push_back({{copy, copy_bytes(copy, name)}, score});
}

// The name's slot, or else the free one where it belongs.
size_t Collection::slot_for(std::string_view name, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  while (slots_[at].number != 0 &&
         (slots_[at].hash != hash || !same_bytes(elements_[slots_[at].number - 1].name, name))) {
    at = (at + 1) & mask;
  }
  return at;
}

// At least half of the slots stay free.
void Collection::reserve_slots(size_t element_count) {
  if (2 * element_count <= slots_.size()) return;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * element_count)));
  for (const Slot slot : old) {
    if (slot.number != 0) slots_[slot_for(elements_[slot.number - 1].name, slot.hash)] = slot;
  }
}

}  // namespace rk::algebra
