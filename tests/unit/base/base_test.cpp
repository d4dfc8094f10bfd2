#include <gmock/gmock.h>

#include "redkite/base/glob.hpp"
#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;

TEST(Numbers, OnlyCanonicalIntegersAreIntegers) {
  EXPECT_THAT(to_integer("0"), Optional(0));
  EXPECT_THAT(to_integer("-9223372036854775808"), Optional(INT64_MIN));
  for (const char* text : {"", "-", "-0", "01", "+1", " 1", "1 ", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(to_integer(text), std::nullopt) << text;
  }
}

TEST(Numbers, DoublesExcludeNanAndOverflow) {
  EXPECT_THAT(to_double("+1.5"), Optional(1.5));
  EXPECT_THAT(to_double("-inf"), Optional(-HUGE_VAL));
  for (const char* text : {"", "nan", " 1", "1 ", "1e999", "1e-999"})
    EXPECT_EQ(to_double(text), std::nullopt) << text;
}

TEST(Numbers, DoublesPrintAsInRedis) {
  const std::pair<double, const char*> cases[] = {
      {0.1, "0.1"},       {-0.0, "-0"},           {3, "3"},           {1e30, "1e+30"},
      {1.5e-7, "1.5e-7"}, {0.000015, "0.000015"}, {-12.25, "-12.25"}, {HUGE_VAL, "inf"}};
  for (const auto& [value, text] : cases) EXPECT_EQ(NumberText(value).view(), text);
  EXPECT_EQ(to_decimal_text(100), "100");
  EXPECT_EQ(to_decimal_text(-1e-30L), "0");
}

TEST(Text, QuotingSurvivesSplitting) {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  EXPECT_THAT(split_words("a " + quote(every_byte) + " 'it\\'s'"),
              Optional(ElementsAre("a", every_byte, "it's")));
  EXPECT_EQ(split_words("\"open"), std::nullopt);
  EXPECT_EQ(split_words("\"a\"b"), std::nullopt);
}

TEST(Glob, KnowsEachElement) {
  EXPECT_TRUE(glob_matches("h?l[a-m][^x]\\**", "hello*world"));
  EXPECT_FALSE(glob_matches("h[^e]llo", "hello"));
  EXPECT_TRUE(glob_matches("HE*", "hello", LetterCase::kIgnore));
}

TEST(Glob, DoesNotBacktrackWithoutEnd) {
  std::string pattern;
  for (int i = 0; i < 500; ++i) pattern += "a*";
  EXPECT_FALSE(glob_matches(pattern + "b", std::string(5000, 'a')));
}

TEST(Buffer, KeepsItsBytesThroughGrowthAndSliding) {
  Buffer buffer;
  std::string model;
  for (size_t round = 0; round < 2000; ++round) {
    const std::string bytes(round % 97, static_cast<char>(round));
    buffer.append(bytes);
    model += bytes;
    buffer.insert(model.size() / 2, "x");
    model.insert(model.size() / 2, "x");
    const size_t consumed = std::min(model.size(), round % 89);
    buffer.consume(consumed);
    model.erase(0, consumed);
    ASSERT_EQ(buffer.view(), model);
  }
}

TEST(Buffer, ASmallNeedLeavesALargeSpareAlone) {
  Buffer().reserve(1 << 20);
  Buffer small;
  small.append("+OK");
  EXPECT_LT(small.capacity(), 20'000U);
  EXPECT_GE(Buffer::spare_bytes(), 1U << 20);
}

}  // namespace
}  // namespace rk
