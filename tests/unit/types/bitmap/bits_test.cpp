#include "types/bitmap/bits.hpp"

#include <algorithm>
#include <random>
#include <string>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace rk::bits {
namespace {

// Noise, or a few other bytes in a long stretch of zeros or ones.
std::string any_bytes(std::mt19937_64& random, size_t longest) {
  std::string bytes(random() % (random() % 2 == 0 ? 20 : longest), random() % 2 == 0 ? '\0' : '\xff');
  const size_t changes = random() % 2 == 0 ? bytes.size() * 2 : std::min<size_t>(bytes.size(), 2);
  for (size_t i = 0; i < changes; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
  return bytes;
}

bool combined_bit(Operation operation, const std::vector<std::string_view>& sources, uint64_t position) {
  const size_t ones = std::ranges::count_if(sources, [&](auto source) { return get(source, position); });
  const bool in_first = get(sources[0], position);
  switch (operation) {
    case Operation::kAnd:
      return ones == sources.size();
    case Operation::kOr:
      return ones > 0;
    case Operation::kXor:
      return ones % 2 == 1;
    case Operation::kNot:
      return !in_first;
    case Operation::kOnlyInFirst:
      return in_first && ones == 1;
    case Operation::kOnlyInOthers:
      return !in_first && ones > 0;
    case Operation::kInFirstAndAnother:
      return in_first && ones > 1;
    case Operation::kInExactlyOne:
      return ones == 1;
  }
  return false;
}

RC_GTEST_PROP(Bits, CountAndFindAgreeWithABitByBitLook, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  const std::string bytes = any_bytes(random, 2000);
  const auto [first, last] =
      std::minmax({random() % (bytes.size() * 8 + 1), random() % (bytes.size() * 8 + 1)});
  uint64_t ones = 0;
  std::optional<uint64_t> earliest[2];
  for (uint64_t position = last; position-- > first;) {
    ones += get(bytes, position) ? 1 : 0;
    earliest[get(bytes, position) ? 1 : 0] = position;
  }
  RC_ASSERT(count_ones(bytes, {first, last}) == ones);
  RC_ASSERT(find_first(bytes, {first, last}, false).value_or(-1) == earliest[0].value_or(-1));
  RC_ASSERT(find_first(bytes, {first, last}, true).value_or(-1) == earliest[1].value_or(-1));
}

RC_GTEST_PROP(Bits, CombineAgreesWithABitByBitLook, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  const auto operation = static_cast<Operation>(random() % 8);
  std::vector<std::string> strings(operation == Operation::kNot ? 1 : 2 + random() % 3);
  for (std::string& bytes : strings) bytes = any_bytes(random, 5000);
  const std::vector<std::string_view> sources(strings.begin(), strings.end());
  std::string expected(std::ranges::max(sources, {}, &std::string_view::size).size(), '\0');
  for (uint64_t at = 0; at < expected.size() * 8; ++at)
    set(expected, at, combined_bit(operation, sources, at));

  std::string combined(expected.size(), '?');
  combine(operation, sources, combined);

  RC_ASSERT(combined == expected);
}

RC_GTEST_PROP(Bits, AFieldChangesOnlyItsOwnBits, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  const Field field{
      .offset = random() % 60, .width = static_cast<unsigned>(1 + random() % 64), .is_signed = true};
  const int64_t value = field.fit(random(), Overflow::kWrap).value_or(0);
  std::string bytes(16, static_cast<char>(random()));
  std::string expected = bytes;
  for (unsigned bit = 0; bit < field.width; ++bit) {
    set(expected, field.offset + field.width - 1 - bit, (value >> bit & 1) != 0);
  }

  field.write(bytes, value);

  RC_ASSERT(bytes == expected);
  RC_ASSERT(field.read(bytes) == value);
}

TEST(Bits, AFieldOverflowsAsAsked) {
  const Field byte{.width = 8, .is_signed = true};
  EXPECT_EQ(byte.fit(130, Overflow::kWrap), -126);
  EXPECT_EQ(byte.fit(-130, Overflow::kSaturate), -128);
  EXPECT_EQ(byte.fit(128, Overflow::kFail), std::nullopt);
  EXPECT_EQ(Field{.width = 63}.fit(-1, Overflow::kWrap), INT64_MAX);
  EXPECT_EQ(Field{.width = 63}.fit(-1, Overflow::kSaturate), 0);
}

}  // namespace
}  // namespace rk::bits
