#include "types/hyperloglog/hyperloglog.hpp"

#include <random>
#include <string>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "types/hyperloglog/registers.hpp"

namespace rk::hyperloglog {
namespace {

constexpr size_t kAlwaysDense = 0;
constexpr size_t kSparseAtFirst = 3000;

Status add_numbers(String& value, uint64_t first, size_t count, size_t max_sparse_bytes) {
  std::vector<std::string> numbers;
  numbers.reserve(count);
  for (size_t i = 0; i < count; ++i) numbers.push_back(std::to_string(first + i));
  return add(value, std::vector<std::string_view>(numbers.begin(), numbers.end()), max_sparse_bytes).status();
}

RC_GTEST_PROP(HyperLogLog, BothFormsAndTheirUnionGiveOneCloseEstimate, (uint32_t first)) {
  const size_t half = 1 + first % 1200;
  Owned<String> dense, sparse, other_half;
  RC_ASSERT(add_numbers(*dense, first, 2 * half, kAlwaysDense).ok());
  RC_ASSERT(add_numbers(*sparse, first, half, kSparseAtFirst).ok());
  RC_ASSERT(add_numbers(*other_half, first + half, half, kSparseAtFirst).ok());
  Union both;
  RC_ASSERT(both.merge(*sparse).ok() && both.merge(*other_half).ok());
  both.store(*sparse, kSparseAtFirst);

  const uint64_t estimate = *refresh_estimate(*dense);

  RC_ASSERT(both.estimate() == estimate);
  RC_ASSERT(*refresh_estimate(*sparse) == estimate);
  RC_ASSERT(std::abs(static_cast<double>(estimate) - 2.0 * half) <= 2 + 0.08 * half);
}

RC_GTEST_PROP(HyperLogLog, DenseRegistersMergeAndCountAsTheyDoOneByOne, (uint32_t seed)) {
  std::mt19937 random(seed);
  const unsigned lowest = random() % 64;
  const unsigned spread = 1 + random() % (64 - lowest);
  Registers merged{}, other{}, expected{};
  Histogram histogram{};
  for (size_t index = 0; index < kRegisterCount; ++index) {
    const uint8_t a = lowest + random() % spread;
    const uint8_t b = lowest + random() % spread;
    dense::set(merged.data(), index, a);
    dense::set(other.data(), index, b);
    dense::set(expected.data(), index, std::max(a, b));
    ++histogram[std::max(a, b)];
  }

  dense::merge_into(merged, other.data());

  RC_ASSERT(std::memcmp(merged.data(), expected.data(), dense::kBytes) == 0);
  RC_ASSERT(dense::histogram_of(merged) == histogram);
}

RC_GTEST_PROP(HyperLogLog, DamagedBytesAreRefusedUnchangedOrStayUsable, (uint32_t seed)) {
  std::mt19937 random(seed);
  Owned<String> value;
  RC_ASSERT(add_numbers(*value, seed, random() % 300, kSparseAtFirst).ok());
  std::string damaged(value->view());
  for (size_t i = random() % 4; i > 0; --i) damaged[random() % damaged.size()] = static_cast<char>(random());
  damaged.resize(damaged.size() + random() % 5 - 2, '\x7f');
  value->assign(damaged);
  const bool was_usable = Union().merge(*value).ok();

  const bool added = add_numbers(*value, 0, 50, random() % 500).ok();

  RC_ASSERT(added || (!was_usable && value->view() == damaged));
  RC_ASSERT(Union().merge(*value).ok() == was_usable);
}

TEST(HyperLogLog, KeepsItsEstimateUntilARegisterChanges) {
  Owned<String> value;
  ASSERT_TRUE(add_numbers(*value, 0, 10, kSparseAtFirst).ok());
  EXPECT_EQ(*cached_estimate(*value), std::nullopt);
  EXPECT_EQ(*refresh_estimate(*value), 10);

  ASSERT_TRUE(add_numbers(*value, 0, 10, kSparseAtFirst).ok());
  EXPECT_EQ(*cached_estimate(*value), 10);

  ASSERT_TRUE(add_numbers(*value, 10, 1, kSparseAtFirst).ok());
  EXPECT_EQ(*cached_estimate(*value), std::nullopt);
}

}  // namespace
}  // namespace rk::hyperloglog
