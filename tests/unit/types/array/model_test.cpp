// Random changes to an array and to a plain map must leave the same in both.

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "types/array/array.hpp"
#include "types/array/leaves.hpp"

namespace rk::arrays {
namespace {

using Contents = std::vector<std::pair<uint64_t, std::string>>;

class ArrayModel : public ::testing::TestWithParam<uint32_t> {
 protected:
  uint64_t below(uint64_t limit) { return random_() % limit; }

  // Each seed has its own spread of indexes, and its own longest text.
  uint64_t some_index() {
    constexpr uint64_t kStrides[] = {1, 1, 3, 1000, uint64_t{1} << 53};
    return below(GetParam() % 3 == 0 ? 150 : 2000) * kStrides[GetParam() % 5];
  }
  Range some_range() {
    const uint64_t start = some_index();
    return {start, below(8) == 0 ? some_index() : start + below(40)};
  }
  std::string some_text() {
    constexpr size_t kLongest[] = {8, 40, 300, 9000};
    std::string number = std::to_string(static_cast<int64_t>(random_()) >> below(64));
    switch (below(4)) {
      case 0:
        return number;
      case 1:
        return number.insert(below(number.size() + 1), ".");
      default:
        return std::string(below(below(10) == 0 ? kLongest[GetParam() % 4] : 9),
                           static_cast<char>(below(256)));
    }
  }

  void set_some() {
    std::vector<std::string> texts(below(12) == 0 ? 1 + below(300) : 1 + below(2));
    for (std::string& text : texts) text = some_text();
    const uint64_t first = some_index();
    const size_t old_size = model_.size();
    for (size_t at = 0; at < texts.size(); ++at) model_[first + at] = texts[at];
    const std::vector<std::string_view> words(texts.begin(), texts.end());
    ASSERT_EQ(array_->set(first, words), model_.size() - old_size);
  }
  void erase_some() {
    const Range range = some_range();
    const size_t old_size = model_.size();
    model_.erase(model_.lower_bound(range.low()), model_.upper_bound(range.high()));
    ASSERT_EQ(array_->erase(range), old_size - model_.size());
  }

  void compare(Range range) {
    Contents expected(model_.lower_bound(range.low()), model_.upper_bound(range.high()));
    if (range.descends()) std::ranges::reverse(expected);
    Contents found;
    Cell::Room room;
    array_->walk(range, [&](const Item& item) {
      found.emplace_back(item.index, item.cell.text(room));
      return true;
    });
    ASSERT_EQ(found, expected);
    const std::optional<Cell> cell = array_->at(range.start);
    ASSERT_EQ(cell.has_value(), model_.contains(range.start));
    ASSERT_TRUE(!cell || *cell == Cell(model_[range.start]));
    ASSERT_EQ(array_->count(), model_.size());
    ASSERT_EQ(array_->length(), model_.empty() ? 0 : model_.rbegin()->first + 1);
    if (const Leaves* leaves = array_->leaves()) leaves->check_invariants();
  }

  std::mt19937_64 random_{GetParam()};
  std::map<uint64_t, std::string> model_;
  Owned<Array> array_{"k"};
};

TEST_P(ArrayModel, AgreesWithAMapWhileItGrowsAndShrinks) {
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    const bool is_growing = step % 200 < 120;
    if (below(8) < (is_growing ? 7 : 1)) {
      set_some();
    } else {
      erase_some();
    }
    compare(step % 40 == 0 ? kEveryIndex : some_range());
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ArrayModel, ::testing::Range(0U, 20U));

}  // namespace
}  // namespace rk::arrays
