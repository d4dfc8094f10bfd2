#include <cmath>
#include <random>

#include "conversation/conversation.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/keyspace/evictor.hpp"

namespace rk::test {
namespace {

using Order = EvictionPolicy::Order;

// Gives the key for each read in turn.
using Traffic = std::function<int(int read, std::mt19937& random)>;

// A cache of a fixed number of keys, as an application uses it: what is missing is written.
class CacheAside {
 public:
  static constexpr int kCapacity = 500;
  static constexpr int kReads = 20'000;

  CacheAside(Order order, int64_t ms_per_read) : ms_per_read_(ms_per_read) {
    seed_random(1);
    keyspace_.usage.configure({.policy = {.order = order}});
  }

  int misses_of(const Traffic& traffic) {
    std::mt19937 random(1);
    for (int read = 0; read < kReads; ++read) {
      keyspace_.set_now(keyspace_.now() + ms_per_read_);
      const std::string key = std::to_string(traffic(read, random));
      if (keyspace_.read(0, key) == nullptr) insert(key);
    }
    return static_cast<int>(keyspace_.stats.misses);
  }

 private:
  void insert(const std::string& key) {
    OpenKey& open = keyspace_.open(0, key);
    open.adopt(Entry::make(key, 1000));
    open.close(event::kNone, 1, false);
    if (++held_ <= kCapacity) return;
    while (evictor_.evict_one(5) != Evictor::Outcome::kEvicted) {
    }
  }

  Keyspace keyspace_{1};
  Evictor evictor_{keyspace_};
  int64_t ms_per_read_;
  int held_ = 0;
};

// Close to Zipf's law, over 20,000 keys.
int skewed(int /*read*/, std::mt19937& random) {
  return static_cast<int>(std::pow(20'000, std::uniform_real_distribution<>()(random)));
}

// The parameter is the time between reads, in milliseconds.
class AdaptiveMisses : public ::testing::TestWithParam<int> {
 protected:
  static double share_of_lru(const Traffic& traffic) {
    const int lru_misses = CacheAside(Order::kLru, 4).misses_of(traffic);
    return static_cast<double>(CacheAside(Order::kAdaptive, GetParam()).misses_of(traffic)) / lru_misses;
  }
};

TEST_P(AdaptiveMisses, SkewedPopularity) { EXPECT_LT(share_of_lru(skewed), 0.92); }

TEST_P(AdaptiveMisses, ALoopLargerThanTheCache) {
  EXPECT_LT(share_of_lru([](int read, std::mt19937&) { return read % 750; }), 0.7);
}

TEST_P(AdaptiveMisses, ScansBetweenReadsOfAWorkingSet) {
  const auto traffic = [](int read, std::mt19937& random) {
    return read % 2000 < 700 ? 1000 + read : static_cast<int>(random() % 400);
  };
  EXPECT_LT(share_of_lru(traffic), 0.8);
}

TEST_P(AdaptiveMisses, PopularityThatShifts) {
  const auto traffic = [](int read, std::mt19937& random) {
    return read / 5000 * 20'000 + skewed(read, random);
  };
  EXPECT_LT(share_of_lru(traffic), 1.0);
}

INSTANTIATE_TEST_SUITE_P(Rates, AdaptiveMisses, ::testing::Values(0, 1000));

class Adaptive : public Conversation {
 protected:
  Adaptive() {
    seed_random(1);
    run("CONFIG SET maxmemory-policy allkeys-adaptive");
  }

  // The fixture's own records would count as used memory.
  std::string run_quietly(const std::string& line) {
    std::string reply = run(line);
    events();
    replicated();
    return reply;
  }

  void write(std::string_view prefix, int count, size_t size, std::string_view options = "") {
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(run_quietly(fmt::format("SET {}{} {} {}", prefix, i, std::string(size, 'v'), options)),
                "+OK");
  }

  void limit_memory() { run(fmt::format("CONFIG SET maxmemory {}", memory::data_bytes() + 10'000)); }

  int surviving(std::string_view prefix, int count) {
    int found = 0;
    for (int i = 0; i < count; ++i) found += run(fmt::format("EXISTS {}{}", prefix, i)) == "1";
    return found;
  }
};

TEST_F(Adaptive, OfKeysUsedAlikeTheLargeGoFirst) {
  write("small", 1000, 100);
  write("large", 500, 2000);
  for (int i = 0; i < 50; ++i) run_quietly(fmt::format("SETRANGE boxed{} 20000 x", i));
  advance(3'600'000);
  limit_memory();

  write("new", 300, 2000);

  EXPECT_GT(surviving("small", 1000), 950);
  EXPECT_LT(surviving("boxed", 50), 40);
}

TEST_F(Adaptive, TheVolatileKindSparesKeysWithNoTtlAndKeysInUse) {
  run("CONFIG SET maxmemory-policy volatile-adaptive");
  write("lasting", 300, 200);
  write("read", 100, 200, "EX 1000");
  write("unread", 500, 200, "EX 1000");
  limit_memory();

  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 100; ++i) run_quietly(fmt::format("GET read{}", i));
    write(fmt::format("new{}:", round), 100, 200, "EX 1000");
  }

  EXPECT_EQ(surviving("lasting", 300), 300);
  EXPECT_GT(surviving("read", 100), 90);
  EXPECT_LT(surviving("unread", 500), 300);
}

TEST_F(Adaptive, ALargeCollectionInSteadyUseOutlivesSmallColdKeys) {
  for (int i = 0; i < 5000; ++i) run_quietly(fmt::format("ZADD board {} player{}", i, i));
  write("cold", 1000, 500);
  limit_memory();

  for (int round = 0; round < 100; ++round) {
    ASSERT_EQ(run_quietly("ZCARD board"), "5000") << round;
    write(fmt::format("new{}:", round), 25, 500);
    if (round == 50) write("evicts-many-at-once", 1, 100'000);
  }
  EXPECT_LT(surviving("cold", 1000), 500);
}

TEST_F(Adaptive, IdleTimeIsInSecondsHoweverFastKeysAreEvicted) {
  run("CONFIG SET maxmemory-protected-prefixes kept");
  run("SET kept v");
  write("first", 500, 200);
  limit_memory();
  for (int second = 0; second < 10; ++second) {
    advance(1000);
    write(fmt::format("{}:", second), 500, 200);
  }

  EXPECT_EQ(run("OBJECT IDLETIME kept"), "10");
  EXPECT_THAT(run("OBJECT FREQ kept"), ::testing::HasSubstr("An LFU maxmemory policy is not selected"));
}

TEST_F(Adaptive, RestoreTakesAnIdleTimeAndIgnoresAFrequency) {
  const std::string payload = std::string("\0\1v\x09\0", 5) + std::string(8, 0);  // With no checksum.
  ASSERT_EQ(run_words({"RESTORE", "idle", "0", payload, "IDLETIME", "5000"}), "+OK");
  ASSERT_EQ(run_words({"RESTORE", "frequent", "0", payload, "FREQ", "100"}), "+OK");

  EXPECT_EQ(run("OBJECT IDLETIME idle"), "5000");
  EXPECT_EQ(run("OBJECT IDLETIME frequent"), "0");
}

TEST_F(Adaptive, TheErrorForAnUnknownPolicyNamesOursAfterThoseOfRedis) {
  EXPECT_EQ(
      run("CONFIG SET maxmemory-policy nosuch"),
      "-ERR CONFIG SET failed (possibly related to argument 'maxmemory-policy') - argument(s) must be one "
      "of the following: volatile-lru, volatile-lfu, volatile-random, volatile-ttl, volatile-lrm, "
      "allkeys-lru, allkeys-lfu, allkeys-random, allkeys-lrm, noeviction, volatile-adaptive, "
      "allkeys-adaptive");
}

TEST_F(Adaptive, AFlushFreesTheGhosts) {
  write("first", 5000, 200);
  run_quietly("FLUSHALL SYNC");
  advance(1000);
  const size_t empty_bytes = memory::used_bytes();
  write("first", 5000, 200);
  limit_memory();
  write("second", 10'000, 200);

  run_quietly("FLUSHALL SYNC");
  advance(1000);

  EXPECT_LT(memory::used_bytes(), empty_bytes + 10'000);
}

}  // namespace
}  // namespace rk::test
