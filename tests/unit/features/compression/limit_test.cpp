// Compression comes before eviction and OOM.

#include "redkite/base/hash.hpp"
#include "unit/features/compression/support.hpp"

namespace rk::test {
namespace {

constexpr size_t kRoom = 2'000'000;
constexpr size_t kPlainCapacity = kRoom / 470;

using AtTheLimit = CompressionTest;

TEST_F(AtTheLimit, NothingIsEvictedThatCouldHaveBeenHeld) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, kPlainCapacity * 5 / 2);

  EXPECT_EQ(figure("evicted_keys"), 0);
  EXPECT_LT(memory::data_bytes(), *config->maxmemory + 10'000);

  write_records(kPlainCapacity * 5 / 2, 2 * kPlainCapacity);
  EXPECT_GT(figure("evicted_keys"), 0);
  EXPECT_GT(engine.keyspace.key_count(0), kPlainCapacity * 5 / 2);
}

TEST_F(AtTheLimit, EverythingIsCompressedBeforeAWriteIsRefused) {
  limit_to_more(kRoom, "noeviction");
  size_t count = 0;
  while (set(key(count), record(count)) == "+OK") ++count;

  EXPECT_GT(count, kPlainCapacity * 5 / 2);
  EXPECT_GT(figure("compressed_values"), count * 0.999);
  for (size_t i = 0; i < count; ++i) ASSERT_TRUE(holds(key(i), record(i)));
}

TEST_F(AtTheLimit, ATransactionIsRefusedNoSoonerThanAPlainWrite) {
  limit_to_more(kRoom, "noeviction");
  for (size_t i = 0; i < kPlainCapacity * 5 / 2; ++i) {
    run("MULTI");
    ASSERT_EQ(set(key(i), record(i)), "+QUEUED") << i;
    ASSERT_EQ(run("EXEC"), "[+OK]") << i;
  }
}

TEST_F(AtTheLimit, ALargeWriteMakesRoomByCompressing) {
  const std::vector<std::string> large_write = {"SET", "large", noise(1, 1'100'000)};
  limit_to_more(kRoom, "noeviction");
  write_records(0, kPlainCapacity * 3 / 4);

  EXPECT_EQ(run_words(large_write), "+OK");
}

TEST_F(AtTheLimit, EachFamilyGetsItsOwnDictionary) {
  limit_to_more(kRoom, "allkeys-lru");
  for (size_t i = 0; i < kPlainCapacity; ++i) {
    write_records(i, 1, "user", 0);
    write_records(i, 1, "shop:item", 1);
  }

  EXPECT_EQ(figure("evicted_keys"), 0);
  EXPECT_EQ(figure("compression_dictionaries"), 2);
}

TEST_F(AtTheLimit, AFamilyThatComesLateGetsADictionaryThatPays) {
  limit_to_more(2 * kRoom, "allkeys-lru");
  for (const char* family : {"one", "two", "three", "four"}) write_records(0, 800, family, 1);
  let_all_go_cold();
  const double dictionaries = figure("compression_dictionaries");
  ASSERT_GT(figure("compression_dictionary_bytes"), 400'000);

  write_records(0, 4 * kPlainCapacity);

  EXPECT_GT(figure("compression_dictionaries"), dictionaries);
  EXPECT_EQ(figure("evicted_keys"), 0);
}

TEST_F(AtTheLimit, AFamilyThatWasTooSmallToLearnFromGetsADictionaryAsSoonAsItGrows) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, 250);
  pass_seconds(150);
  ASSERT_EQ(figure("compression_dictionaries"), 0);

  write_records(250, kPlainCapacity * 5 / 2);

  EXPECT_EQ(figure("evicted_keys"), 0);
}

TEST_F(AtTheLimit, ADictionaryIsReplacedWhenTheValuesDrift) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, 2 * kPlainCapacity);
  const std::weak_ptr<Codec> first = Codec::of(*engine.keyspace.find_stored(0, "user:5")).weak_from_this();
  size_t round = 0;
  const auto write_drifted_values = [&] {
    write_records(++round * 100'000, kPlainCapacity / 8, "user", 1);
    finish_training();
    advance(100);
  };
  while (round < 40) write_drifted_values();

  EXPECT_GT(figure("compression_ratio"), 3.5);
  EXPECT_GE(figure("total_dictionaries_adopted"), 2);
  // Eviction samples at random, so the last of its values may outlive the rest by some rounds.
  while (round < 120 && !first.expired()) write_drifted_values();
  EXPECT_TRUE(first.expired());
}

TEST_F(AtTheLimit, AHotValueIsExpandedWithoutEvictingAndStaysPlain) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, 2 * kPlainCapacity);
  ASSERT_TRUE(is_compressed("user:5"));

  for (int i = 0; i < 100; ++i) run("GET user:5");
  EXPECT_FALSE(is_compressed("user:5"));
  EXPECT_EQ(figure("evicted_keys"), 0);

  const double expansions = figure("total_expansions");
  for (size_t i = 0; i < 1000; ++i) {
    run("GET user:5");
    write_records(100'000 + i, 1);
    advance(4);
  }
  EXPECT_FALSE(is_compressed("user:5"));
  EXPECT_EQ(figure("total_expansions"), expansions);
}

TEST_F(AtTheLimit, AScriptThatEditsEveryValueStaysWithinTheLimit) {
  limit_to_more(kRoom, "noeviction");
  write_records(0, 2 * kPlainCapacity);
  size_t most_bytes = 0;
  const Subscription<&Hooks::before_run> on_run(engine.hooks.before_run, [&](Call&) {
    most_bytes = std::max(most_bytes, memory::entries.live_bytes());
  });

  run(fmt::format(R"(EVAL "for i = 0, {} do redis.call('APPEND', 'user:' .. i, '') end" 0)",
                  2 * kPlainCapacity - 1));

  EXPECT_GT(figure("total_compressions"), 3 * kPlainCapacity);
  EXPECT_LT(most_bytes, kRoom);
}

TEST_F(AtTheLimit, AServerThatMustNotEvictStillCompresses) {
  limit_to_more(kRoom, "allkeys-lru");
  engine.upkeep().suspend();
  write_records(0, kPlainCapacity * 5 / 2);
  pass_seconds(1);

  EXPECT_LT(memory::data_bytes(), *config->maxmemory + 10'000);
  engine.upkeep().resume();
}

class WithoutALimit : public CompressionTest {
 protected:
  // A small machine, of which a quarter is the safe share.
  WithoutALimit() {
    config->maxmemory.heed_cgroup([this] { return 4 * safe_bytes; });
    run("CONFIG SET maxmemory 0");
  }

  const size_t safe_bytes = memory::data_bytes() + kRoom;
};

TEST_F(WithoutALimit, AReplayDoesNotOutgrowTheMachine) {
  engine.upkeep().suspend();
  write_records(0, 2 * kPlainCapacity);
  EXPECT_LT(memory::data_bytes(), safe_bytes + safe_bytes / 4);
  engine.upkeep().resume();
}

TEST_F(WithoutALimit, SwitchingItOffDoesNotOutgrowTheMachine) {
  write_records(0, 2 * kPlainCapacity);
  let_all_go_cold();
  run("CONFIG SET compression no");
  pass_seconds(10);

  EXPECT_GT(figure("total_expansions"), 0);
  EXPECT_LT(memory::data_bytes(), safe_bytes + 10'000);
}

TEST_F(AtTheLimit, WhatWasLoadedIsCompressedToTheLastValueBeforeAnyIsEvicted) {
  limit_to_more(kRoom, "allkeys-lru");
  engine.upkeep().suspend();
  write_records(0, kPlainCapacity * 5 / 2);
  engine.upkeep().resume();

  const std::string overhead(kRoom / 100, 'x');
  pass_seconds(1);

  EXPECT_EQ(figure("evicted_keys"), 0);
  EXPECT_LT(memory::data_bytes(), *config->maxmemory + 10'000);
}

TEST_F(AtTheLimit, GrowthThatNoWriteCausedEvictsNothingWhileValuesArePlain) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, 5 * kPlainCapacity);
  pass_seconds(1);
  const double evicted = figure("evicted_keys");
  ASSERT_GT(evicted, 0);

  const std::string overhead(kRoom / 200, 'x');
  pass_seconds(1);

  EXPECT_EQ(figure("evicted_keys"), evicted);
}

TEST_F(AtTheLimit, ValuesThatDoNotShrinkAreEvictedAsUsual) {
  limit_to_more(kRoom, "allkeys-lru");
  for (size_t i = 0; i < 2 * kPlainCapacity; ++i) ASSERT_EQ(set(key(i), noise(i)), "+OK");
  pass_seconds(5);

  EXPECT_EQ(figure("compressed_values"), 0);
  EXPECT_EQ(figure("compression_dictionaries"), 0);
  EXPECT_GT(engine.keyspace.key_count(0), kPlainCapacity * 9 / 10);
}

TEST_F(AtTheLimit, SwitchedOffItExpandsOnlyWhatFits) {
  limit_to_more(kRoom, "allkeys-lru");
  write_records(0, 2 * kPlainCapacity);
  run("CONFIG SET compression no");
  pass_seconds(5);

  EXPECT_GT(engine.keyspace.key_count(0), 2 * kPlainCapacity * 99 / 100);
}

TEST_F(CompressionTest, ATrainingThatEndsAfterItIsSwitchedOffAddsNoDictionary) {
  compression::Compressor& compressor = engine.feature<compression::Compression>().compressor();
  write_records(0, 2000);
  for (size_t i = 0; i < 2000; ++i) {
    const uint64_t hash = hash_of(key(i));
    compressor.compress({engine.keyspace, 0, hash, *engine.keyspace.find_by_hash(0, hash)});
  }
  ASSERT_TRUE(compressor.trainer.is_training());

  run("CONFIG SET compression no");
  pass_seconds(2);

  EXPECT_EQ(figure("total_dictionaries_adopted"), 0);
}

TEST(Training, FailsCleanlyOnTooFewValues) {
  const auto sample = compression::Sample::make(4096, 512);
  sample->add(1, "too little", 10);
  EXPECT_FALSE(sample->train().tables.has_value());
}

// Fails the nth of zstd's allocations, and all after it.
class FailingAllocation : public CompressionTest, public ::testing::WithParamInterface<int> {
 protected:
  static inline std::atomic<int> allocations_left;

  FailingAllocation() {
    allocations_left = GetParam();
    zstd::allocator = [](size_t size) { return allocations_left-- > 0 ? std::malloc(size) : nullptr; };
  }
};

TEST_P(FailingAllocation, LosesNothingAndIsRecoveredFrom) {
  write_records(0, 1000);
  let_all_go_cold();
  for (size_t i = 0; i < 1000; ++i) ASSERT_TRUE(holds(key(i), record(i)));

  zstd::allocator = std::malloc;
  pass_seconds(130);
  EXPECT_EQ(figure("compressed_values"), 1000);
  EXPECT_GT(figure("compression_ratio"), 3);
}

INSTANTIATE_TEST_SUITE_P(Each, FailingAllocation, ::testing::Range(0, 11));

}  // namespace
}  // namespace rk::test
