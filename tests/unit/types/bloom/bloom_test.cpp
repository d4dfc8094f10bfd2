#include <cmath>

#include "conversation/conversation.hpp"
#include "redkite/base/numbers.hpp"
#include "types/bloom/filter.hpp"

namespace rk::test {
namespace {

std::string from_hex(const std::string& hex) {
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2)
    bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  return bytes;
}

// What 0.1.0 made of BF.INSERT f CAPACITY 1 ERROR 1e-6 ITEMS a b.
std::string string_filter() {
  return from_hex(
      "524b424c4f4f4d3227dd675a05ff82a58dedb5a0f7c6b03e0200000002000000020000000000000017319d06f7836a4f"
      "01000000000000000100000002000a000000004000000000040000000200000200010000040001001020000000000200"
      "0000084000000001000000000001000600000c8000020000000000000000a29523010200000000000000010000000200"
      "0b0050400200000120004900000000000000000000010000000000004000000001800040000000000000002000200040"
      "00000000080020000000000000020000f49f2301");
}

class BloomCommands : public Conversation {};

TEST_F(BloomCommands, KeepsItsTtlAsItGrows) {
  run("BF.RESERVE f 0.01 1");
  run("PEXPIRE f 500");
  run("BF.MADD f a b c d");
  EXPECT_EQ(run("PTTL f"), "500");
}

TEST_F(BloomCommands, IsEvictedOnlyWhileItHasATtl) {
  for (const char* line : {"BF.ADD kept a", "BF.ADD timed a", "EXPIRE timed 100", "SET plain v"}) run(line);

  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  EXPECT_EQ(run("KEYS *"), "[\"kept\"]");

  run("EXPIRE kept 100");
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(BloomCommands, BadArgumentsChangeNothing) {
  for (const char* line :
       {"BF.RESERVE f 0 10", "BF.RESERVE f 1 10", "BF.RESERVE f nan 10", "BF.RESERVE f 0.1 0",
        "BF.RESERVE f 0.1 x", "BF.RESERVE f 0.1 10 EXPANSION", "BF.RESERVE f 0.1 10 EXPANSION -1",
        "BF.RESERVE f 0.1 10 EXPANSION 2 NONSCALING", "BF.RESERVE f 1e-300 1000000000",
        "BF.INSERT f CAPACITY 10", "BF.INSERT f NONSCALING ITEMS", "BF.INSERT f x ITEMS a"}) {
    EXPECT_THAT(run(line), StartsWith("-")) << line;
  }
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(BloomCommands, AnyOverwrittenByteOfAStringGivesAnErrorAndChangesNothing) {
  run_words({"SET", "whole", string_filter()});
  const int64_t size = to_integer(run("STRLEN whole")).value();
  for (int64_t offset = 0; offset <= size; ++offset) {
    run("COPY whole f REPLACE");
    run(fmt::format("BITFIELD f INCRBY u8 #{} 129", offset));
    replicated();
    for (const char* line : {"BF.ADD f z", "BF.MADD f y z", "BF.EXISTS f a", "BF.MEXISTS f a c"}) {
      ASSERT_THAT(run(line), testing::AllOf(StartsWith("-"), HasSubstr("Bloom filter"))) << offset;
    }
    ASSERT_THAT(replicated(), IsEmpty());
  }
}

TEST_F(BloomCommands, NoRunOfZerosGivesAFalseNegative) {
  run_words({"SET", "whole", string_filter()});
  const int64_t size = to_integer(run("STRLEN whole")).value();
  for (int64_t first = 0; first < size; ++first) {
    for (const int64_t length : {std::min<int64_t>(64, size - first), size - first}) {
      run("COPY whole f REPLACE");
      run_words({"SETRANGE", "f", std::to_string(first), std::string(length, '\0')});
      ASSERT_NE(run("BF.EXISTS f a"), "0") << length << " zeros at " << first;
    }
  }
}

TEST_F(BloomCommands, ReadsAFilterStoredAsAString) {
  run_words({"SET", "f", string_filter()});
  EXPECT_EQ(run("BF.MEXISTS f a b c"), "[1, 1, 0]");
}

TEST_F(BloomCommands, AFilterStoredAsAStringIsKeptAndReplicatedAsOne) {
  run_words({"SET", "f", string_filter()});
  replicated();
  EXPECT_EQ(run("BF.ADD f c"), "1");
  EXPECT_THAT(replicated(), testing::AllOf(testing::Contains(StartsWith("SETRANGE f")),
                                           testing::Not(testing::Contains(StartsWith("BF.")))));
  EXPECT_EQ(run("BF.RESERVE f 0.1 1"), "-ERR item exists");
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  EXPECT_EQ(run("BF.CARD f"), "3");
}

TEST_F(BloomCommands, ReplicatesItsPlanAndOnlyTheItemsThatItTook) {
  run("BF.INSERT f CAPACITY 2 NONSCALING ITEMS a b c d");
  run("BF.ADD f a");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "BF.RESERVE f 0.01 2 NONSCALING",
                                        "BF.INSERT f CAPACITY 2 NONSCALING ITEMS a b", "EXEC"));
}

TEST_F(BloomCommands, ReadsAndGrowsAFilterOfTheFirstFormat) {
  // From BF.INSERT f CAPACITY 1 ERROR 1e-6 ITEMS a b.
  const std::string hex =
      "524b424c4f4f4d319284f5d68b697dd48dedb5a0f7c6b03e0200000002000000020000000000000095757d7142fa886f"
      "01000000000000000100000002000a000000040000000000000000000000000000400900000000080800000000000000"
      "1040000000000210800400000000000000400400041000000288000000008f3a02000000000000000100000002000b00"
      "000100000000008000000008000100000040000200000000000003000040000000010000000004000000000000800020"
      "0430000040004000101000080000dc53";
  run_words({"SET", "f", from_hex(hex)});
  EXPECT_EQ(run("BF.MEXISTS f a b c"), "[1, 1, 0]");
  EXPECT_EQ(run("BF.MADD f c d e"), "[1, 1, 1]");
  EXPECT_EQ(run("BF.INFO f FILTERS"), "[3]");
  EXPECT_EQ(run("BF.MEXISTS f a b c d e f"), "[1, 1, 1, 1, 1, 0]");
}

TEST(BloomFilterTest, HasNoFalseNegativesAndKeepsItsErrorRate) {
  constexpr int kItems = 30'000;
  constexpr int kStrangers = 100'000;
  for (const BloomFilter::Plan& plan : std::initializer_list<BloomFilter::Plan>{{0.9, kItems, 0},
                                                                                {0.2, kItems, 0},
                                                                                {0.01, kItems, 0},
                                                                                {0.0002, kItems, 0},
                                                                                {0.01, 100, 2},
                                                                                {0.01, 3000, 1},
                                                                                {1e-20, 10'000, 4}}) {
    Owned<BloomFilter> owned;
    BloomFilter& filter = *owned;
    ASSERT_TRUE(filter.create(plan, SIZE_MAX));
    for (int i = 0; i < kItems; ++i) ASSERT_TRUE(filter.add(NumberText(i), SIZE_MAX).ok());
    for (int i = 0; i < kItems; ++i) ASSERT_TRUE(filter.contains(NumberText(i)));
    int false_positives = 0;
    for (int i = 1; i <= kStrangers; ++i) false_positives += filter.contains(NumberText(-i)) ? 1 : 0;
    // The sizing is Redis's, which has no margin. It rounds the number of hashes up, and at 20% that
    // gives 20.7%.
    const double expected = 1.035 * plan.error_rate * kStrangers;
    EXPECT_LE(false_positives, expected + 3 * std::sqrt(expected))
        << plan.error_rate << " from " << plan.capacity;
  }
}

}  // namespace
}  // namespace rk::test
