#include "redkite/keyspace/compactor.hpp"

#include <random>

#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "redkite/base/memory/memory.hpp"
#include "types/hash/hash.hpp"
#include "types/list/list.hpp"
#include "types/sorted_set/sorted_set.hpp"

namespace rk::test {
namespace {

class Compaction : public Conversation, public ::testing::WithParamInterface<std::string> {
 protected:
  static constexpr int kKeys = 8;
  static constexpr size_t kMemberBytes = 400;
  static constexpr int kMembers = 2000;

  Compaction() : Conversation("--enable-debug-command yes") { stop_recording(); }

  void add(const std::string& key, int number) {
    std::string member = fmt::format("{}:", number);
    while (member.size() < kMemberBytes) member += static_cast<char>(random());
    const std::string& command = GetParam();
    std::vector<std::string> words = {command, key, member};
    if (command == "HSET" || command == "ZADD") words = {command, key, std::to_string(number), member};
    if (command == "XADD") words = {command, key, "*", "field", member};
    ASSERT_NE(run_words(words).front(), '-');
  }

  // The keys grow in turn, so every page holds parts of each. Only the first stays.
  void leave_pages_sparse() {
    for (int number = 0; number < kMembers; ++number) {
      for (int key = 0; key < kKeys; ++key) add(std::to_string(key), number);
    }
    for (int key = 1; key < kKeys; ++key) run(fmt::format("DEL {}", key));
    collect_garbage();
    ASSERT_GT(memory::chunks.reclaimable_bytes(), 4 * kMembers * kMemberBytes);
  }

  void check_invariants() {
    const Entry* entry = engine.keyspace.find(0, "0");
    if (entry->type() == Type::kHash || entry->type() == Type::kSet) View<Hash>(entry)->check_invariants();
    if (entry->type() == Type::kSortedSet) View<SortedSet>(entry)->check_invariants();
    if (entry->type() == Type::kList) View<List>(entry)->check_invariants();
    memory::chunks.check_invariants();
  }

  std::mt19937 random{1};
  Compactor compactor{engine.keyspace};
};

INSTANTIATE_TEST_SUITE_P(Types, Compaction, ::testing::Values("HSET", "SADD", "ZADD", "RPUSH", "XADD"));

TEST_P(Compaction, EmptiesSparsePagesInShortStepsAndChangesNothing) {
  leave_pages_sparse();
  const std::string digest = run("DEBUG DIGEST");
  const uint64_t changes = engine.keyspace.change_count();

  int steps = 0;
  while (compactor.step()) ASSERT_LT(++steps, 1000);

  EXPECT_GT(steps, 20);
  EXPECT_EQ(memory::chunks.reclaimable_bytes(), 0);
  EXPECT_EQ(run("DEBUG DIGEST"), digest);
  EXPECT_EQ(engine.keyspace.change_count(), changes);
  check_invariants();
}

TEST_P(Compaction, CopesWithWritesBetweenItsSteps) {
  leave_pages_sparse();

  for (int number = kMembers; compactor.step(); ++number) {
    add("0", number);
    if (number % 7 == 0) run("SWAPDB 0 1");
    if (number % 7 == 1) run("SWAPDB 0 1");
  }

  check_invariants();
}

TEST_P(Compaction, LeavesAFrozenValueAloneAndComesBackForIt) {
  leave_pages_sparse();
  std::unique_ptr<Frozen> frozen = engine.keyspace.find(0, "0")->box()->freeze();
  if (frozen == nullptr)
    run("COPY 0 copy");  // A stream shares its parts with a copy as it does with a snapshot.

  int steps = 0;
  while (compactor.step()) ASSERT_LT(++steps, 1000);
  EXPECT_GT(memory::chunks.reclaimable_bytes(), kMembers * kMemberBytes);

  size_t read = 0;
  while (frozen != nullptr && frozen->read_some([&read](const Element&) { ++read; })) {
  }
  EXPECT_EQ(read, frozen == nullptr ? 0 : kMembers);
  frozen.reset();
  run("DEL copy");
  advance(1000);
  EXPECT_EQ(memory::chunks.reclaimable_bytes(), 0);
}

TEST_F(Conversation, SmallStreamsMoveWholeWithTheirGroups) {
  stop_recording();
  constexpr int kStreams = 4000;
  for (int key = 0; key < kStreams; ++key) {
    run(fmt::format("XADD {} 1-1 field value", key));
    run(fmt::format("XGROUP CREATE {} group 0", key));
    run(fmt::format("XREADGROUP GROUP group consumer STREAMS {} >", key));
  }
  for (int key = 0; key < kStreams; ++key) run(fmt::format("DEL {}", key % 40 == 0 ? -1 : key));
  ASSERT_GT(memory::chunks.reclaimable_bytes(), size_t{2} << 20);

  advance(200);

  EXPECT_EQ(memory::chunks.reclaimable_bytes(), 0);
  for (int key = 0; key < kStreams; key += 40) {
    ASSERT_EQ(run(fmt::format("XREADGROUP GROUP group consumer STREAMS {} 0", key)),
              fmt::format(R"([["{}", [["1-1", ["field", "value"]]]]])", key));
    ASSERT_EQ(run(fmt::format("XACK {} group 1-1", key)), "1");
  }
}

}  // namespace
}  // namespace rk::test
