#include "types/list/list.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <string>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "conversation/garbage.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

using Model = std::deque<std::string>;

Model content_of(const List& list) {
  Model content;
  list.for_each([&](const Element& element) { content.emplace_back(element.name); });
  return content;
}

using test::collect_garbage;

// Does the same random things to a List and to a deque.
class Twins {
 public:
  explicit Twins(uint32_t seed) : random_(seed), longest_(std::array{3, 40, 300, 6000}[below(4)]) {}

  List& list() { return *list_; }
  const Model& model() const { return model_; }
  size_t below(size_t bound) { return random_() % bound; }

  void push_many() {
    const End end = any_end();
    for (size_t count = below(longest_ > 100 ? 40 : 400); count > 0; --count) {
      const std::string element = any_element();
      list_->push(end, element);
      end == End::kFront ? model_.push_front(element) : model_.push_back(element);
    }
  }

  void step() {
    const size_t choice = model_.empty() ? 0 : below(9);
    if (choice == 0) push_many();
    if (choice == 1) pop_many();
    if (choice == 2 || choice == 3) insert();
    if (choice == 4) set();
    if (choice == 5) erase();
    if (choice == 6) remove();
    if (choice == 7) check_walk();
    if (choice == 8) check_search();
    RC_ASSERT(list_->size() == model_.size());
    if (below(8) == 0) list_->check_invariants();
  }

 private:
  End any_end() { return below(2) == 0 ? End::kFront : End::kBack; }
  size_t any_index() { return below(model_.size()); }
  size_t index_from(End end, size_t distance) const {
    return end == End::kFront ? distance : model_.size() - 1 - distance;
  }

  std::string any_element() {
    if (below(4) == 0)
      return std::to_string(static_cast<int64_t>(below(300) * 0x9e3779b97f4a7c15) >> below(64));
    if (below(8) == 0) return "common";
    std::string element(below(50) == 0 ? 238 + below(20) : below(longest_), static_cast<char>(random_()));
    if (!element.empty()) element[below(element.size())] = static_cast<char>(random_());
    return element;
  }

  void pop_many() {
    const End end = any_end();
    for (size_t count = std::min(below(200), model_.size()); count > 0; --count) {
      RC_ASSERT(list_->peek(end).view() == model_[index_from(end, 0)]);
      list_->pop(end);
      end == End::kFront ? model_.pop_front() : model_.pop_back();
    }
  }

  void insert() {
    const size_t index = below(model_.size() + 1);
    const std::string element = any_element();
    const uint32_t changes = list_->changes();
    list_->insert(index, element);
    model_.insert(model_.begin() + index, element);
    RC_ASSERT(list_->changes() == changes + 1);
  }

  void set() {
    const size_t index = any_index();
    model_[index] = any_element();
    list_->set(index, model_[index]);
    RC_ASSERT(list_->at(index).view() == model_[index]);
  }

  void erase() {
    const size_t first = any_index();
    const size_t count = below(model_.size() - first + 1);
    const uint32_t changes = list_->changes();
    list_->erase(first, count);
    model_.erase(model_.begin() + first, model_.begin() + first + count);
    RC_ASSERT(list_->changes() == changes + count);
  }

  std::vector<size_t> indexes_of(const std::string& element, End from, size_t count) const {
    std::vector<size_t> indexes;
    for (size_t distance = 0; distance < count; ++distance) {
      if (model_[index_from(from, distance)] == element) indexes.push_back(index_from(from, distance));
    }
    return indexes;
  }

  void remove() {
    const std::string element = below(2) == 0 ? any_element() : model_[any_index()];
    const End from = any_end();
    const size_t limit = below(3) == 0 ? SIZE_MAX : below(30);
    std::vector<size_t> doomed = indexes_of(element, from, model_.size());
    doomed.resize(std::min(limit, doomed.size()));
    std::sort(doomed.rbegin(), doomed.rend());
    for (const size_t index : doomed) model_.erase(model_.begin() + index);
    const uint32_t changes = list_->changes();
    RC_ASSERT(list_->remove(from, limit, element) == doomed.size());
    RC_ASSERT(list_->changes() == changes + doomed.size());
  }

  void check_walk() {
    const End from = any_end();
    size_t distance = any_index();
    const size_t end = distance + below(model_.size() - distance + 1);
    list_->walk(from, distance, end - distance, [&](std::string_view element) {
      RC_ASSERT(element == model_[index_from(from, distance++)]);
    });
    RC_ASSERT(distance == end);
  }

  void check_search() {
    const std::string element = model_[any_index()];
    const End from = any_end();
    const size_t count = below(model_.size() + 1);
    std::vector<size_t> found;
    list_->search(from, count, element, [&](size_t index) {
      found.push_back(index);
      return true;
    });
    RC_ASSERT(found == indexes_of(element, from, count));
  }

  std::mt19937 random_;
  size_t longest_;
  Owned<List> list_;
  Model model_;
};

RC_GTEST_PROP(List, ActsLikeADequeAndLeaksNothing, (uint32_t seed)) {
  collect_garbage();
  const size_t chunk_bytes = memory::chunks.live_bytes();
  {
    Twins twins(seed);
    for (int step = 0; step < 120; ++step) twins.step();
    RC_ASSERT(content_of(twins.list()) == twins.model());

    Owned<List> copy;
    twins.list().push_back("last");
    copy->copy_from(*twins.list().entry());
    copy->pop(End::kBack);
    RC_ASSERT(content_of(*copy) == twins.model());
  }
  collect_garbage();
  RC_ASSERT(memory::chunks.live_bytes() == chunk_bytes);
}

RC_GTEST_PROP(List, StaysFrozenWhileEditsGoOn, (uint32_t seed)) {
  collect_garbage();
  const size_t chunk_bytes = memory::chunks.live_bytes();
  {
    Twins twins(seed);
    for (int round = 0; round < 3; ++round) {
      while (twins.model().size() < 600 && twins.below(40) != 0) twins.push_many();
      if (!twins.list().exists() || !twins.list().entry()->boxed()) continue;
      const Model expected = twins.model();
      const auto frozen = twins.list().entry()->box()->freeze();
      const bool abandoned = twins.below(4) == 0;
      Model read;
      do {
        for (size_t steps = twins.below(12); steps > 0; --steps) twins.step();
      } while (frozen->read_some([&](const Element& element) { read.emplace_back(element.name); }) &&
               !abandoned);
      RC_ASSERT(content_of(twins.list()) == twins.model());
      if (abandoned) continue;
      RC_ASSERT(read == expected);
      RC_ASSERT(frozen->size() == expected.size());
      RC_ASSERT(memory::transient_bytes(memory::Transient::kOldValues) == 0U);
    }
  }
  collect_garbage();
  RC_ASSERT(memory::chunks.live_bytes() == chunk_bytes);
}

TEST(List, CostsUnderTwoBytesPerElement) {
  constexpr size_t kCount = 50'000;
  const std::string element(28, 'x');
  for (const End end : {End::kFront, End::kBack}) {
    const size_t before = memory::used_bytes();
    Owned<List> list;
    for (size_t i = 0; i < kCount; ++i) list->push(end, element);
    EXPECT_LT(memory::used_bytes() - before, kCount * (element.size() + 2));
  }
}

TEST(List, ReturnsToItsEntryWhenShortAgain) {
  Owned<List> list;
  for (int i = 0; i < 5000; ++i) list->push_back("element");
  EXPECT_EQ(list->encoding(), "quicklist");

  list->pop(End::kBack, 4990);

  EXPECT_FALSE(list->entry()->boxed());
  EXPECT_EQ(list->encoding(), "listpack");
}

}  // namespace
}  // namespace rk
