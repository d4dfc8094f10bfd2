// Vector sets where they meet the rest of the server, and the limits. tests/differential has the replies.

#include "types/vector_set/vector_set.hpp"

#include <random>

#include "conversation/compaction.hpp"
#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "conversation/snapshot_bytes.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk::test {
namespace {

std::string random_vector(size_t seed, size_t dimension = 8) {
  std::minstd_rand random(seed * 7919 + 1);
  std::vector<float> numbers(dimension);
  for (float& number : numbers) number = std::normal_distribution<float>()(random);
  return {reinterpret_cast<const char*>(numbers.data()), dimension * sizeof(float)};
}

// Every element with its vector, attributes and links, in an order that does not depend on the nodes'
// numbers.
std::vector<std::string> described(TestEngine& server, std::string_view key) {
  const auto& set = View<vector_set::VectorSet>(server.engine.keyspace.find_stored(0, key))->content();
  set.graph().check_invariants();
  const vectors::Links& links = set.graph().links();
  std::vector<std::string> facts;
  for (vectors::Node node = 0; node < set.size(); ++node) {
    const std::string_view name = set.names().name_of(node);
    facts.push_back(fmt::format("{} {} {}", name, set.vectors().bytes_of(set.vectors()[node]),
                                set.names().attributes_of(node)));
    for (int level = 0; level <= links.level_of(node); ++level) {
      for (const vectors::Node other : links.of(node, level)) {
        facts.push_back(fmt::format("{} {} {}", name, level, set.names().name_of(other)));
      }
    }
  }
  std::ranges::sort(facts);
  return facts;
}

class VectorSets : public Conversation {
 protected:
  std::string add(size_t number, size_t seed) {
    return run_words({"VADD", "k", "FP32", random_vector(seed), std::to_string(number), "M", "4", "EF", "16",
                      "SETATTR", fmt::format(R"({{"n":{},"pad":"{:0{}}"}})", number, 0, padding)});
  }
  void fill(size_t count) {
    stop_recording();
    for (size_t number = 0; number < count; ++number) ASSERT_EQ(add(number, number), "1");
  }

  size_t padding = 1;
};

TEST_F(VectorSets, ASnapshotKeepsTheGraphAsItWasAndCopiesOnlyWhatChanges) {
  padding = 2000;
  fill(500);
  const std::vector<std::string> before = described(*this, "k");
  SnapshotBytes target;
  engine.feature<Snapshots>().request(target);
  while (target.bytes.empty()) advance(1);
  run("VSETATTR k 480 x");
  EXPECT_THAT(memory::transient_bytes(memory::Transient::kOldValues),
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(4096)));
  for (size_t step = 0; step < 20; ++step) {
    ASSERT_FALSE(target.finished);
    EXPECT_EQ(run(fmt::format("VREM k {}", step * 23)), "1");
    EXPECT_EQ(add(step * 23 + 1, step + 1000), "0");
    if (step % 2 == 0) add(step + 1000, step + 2000);
    target.full = step % 10 != 0;
    advance(1);
  }
  run("DEL k");
  target.take_the_rest(*this);
  collect_garbage();
  EXPECT_EQ(memory::transient_bytes(memory::Transient::kOldValues), 0);

  TestEngine other;
  load_snapshot(other, target.bytes);
  EXPECT_TRUE(described(other, "k") == before);
}

TEST_F(VectorSets, ACopyIsTheSameAndThenGoesItsOwnWay) {
  fill(100);
  const std::vector<std::string> before = described(*this, "k");
  EXPECT_EQ(run("COPY k copy"), "1");
  EXPECT_EQ(run("DEBUG DIGEST-VALUE k"), run("DEBUG DIGEST-VALUE copy"));
  run("VREM k 7");
  EXPECT_TRUE(described(*this, "copy") == before);
}

TEST_F(VectorSets, MemoryIsCountedAndFreedInSlices) {
  fill(100);  // So that the engine's own tables exist.
  run("SET other 1");
  run("DEL k");
  collect_garbage();
  const size_t empty = memory::data_bytes();
  const size_t empty_chunks = memory::chunks.live_bytes();
  padding = 100;
  fill(1);
  EXPECT_LT(memory::data_bytes() - empty, 2500);
  run("DEL k");
  fill(800);
  EXPECT_NEAR(std::stod(run("MEMORY USAGE k")) / static_cast<double>(memory::data_bytes() - empty), 1, 0.1);
  run("DEL k");
  EXPECT_EQ(garbage::pending_objects(), 1);
  collect_garbage();
  EXPECT_EQ(memory::chunks.live_bytes(), empty_chunks);
}

TEST_F(VectorSets, AWalkFindsWhatAScanDoesUnderAnyFilter) {
  fill(1250);
  const std::vector<std::vector<std::string>> choices = {
      {".n >= 0", "1000"}, {".n % 10 == 0", "1000"}, {".n % 500 == 0", "1000"}, {".n % 20 == 0", "100"}};
  for (const std::vector<std::string>& choice : choices) {
    int same = 0;
    for (size_t query = 0; query < 10; ++query) {
      const std::string vector = random_vector(5000 + query);
      const auto search = [&](const char* way) {
        return run_words({"VSIM", "k", "FP32", vector, "COUNT", "3", "EF", "50", "FILTER", choice[0],
                          "FILTER-EF", choice[1], way});
      };
      same += search("NOTHREAD") == search("TRUTH") ? 1 : 0;
    }
    EXPECT_GE(same, 8) << choice[0];
  }
}

TEST_F(VectorSets, NamesStayInOrderAsTheyComeAndGo) {
  fill(300);
  for (int number = 0; number < 300; ++number) {
    if (number % 100 != 7) run(fmt::format("VREM k {}", number));
  }
  EXPECT_EQ(run("VRANGE k - +"), R"(["107", "207", "7"])");
}

TEST_F(VectorSets, AChangedVectorIsReplicatedAndARefusalChangesNothing) {
  run("VADD k VALUES 2 1 0 a");
  run("VADD k VALUES 2 0 1 a CAS");
  for (const char* line : {"VADD k VALUES 1 1 a", "VADD new VALUES 1 1 a M 1", "VREM k b", "VSETATTR k b x"})
    run(line);
  EXPECT_THAT(replicated(), ElementsAre("VADD k VALUES 2 1 0 a", "VADD k VALUES 2 0 1 a"));
  EXPECT_EQ(run("EXISTS new"), "0");
}

TEST_F(VectorSets, LinksAreListedFromTheTopLevel) {
  run("VADD k VALUES 2 1 0 a");
  run("VADD k VALUES 2 0 1 b");
  EXPECT_THAT(run("VLINKS k a"), ::testing::EndsWith(R"(["b"]])"));
  EXPECT_THAT(run("VLINKS k b WITHSCORES"), HasSubstr("0.5"));
}

TEST_F(VectorSets, AbsurdSizesAreRefused) {
  EXPECT_THAT(run_words({"VADD", "k", "REDUCE", "4096", "FP32", random_vector(1, 4097), "a"}),
              HasSubstr("at most 16777216"));
  EXPECT_EQ(run("EXISTS k"), "0");
  fill(1);
  EXPECT_THAT(run("VRANDMEMBER k -9999999999"), HasSubstr("too large"));
  EXPECT_THAT(run_words({"VSIM", "k", "ELE", "0", "FILTER", std::string(300'000, '1')}),
              HasSubstr("at most 256 KB"));
  std::string sum = ".n";
  for (int i = 0; i < 2047; ++i) sum += "+.n";
  EXPECT_EQ(run_words({"VSIM", "k", "ELE", "0", "FILTER", "!" + sum}), R"(["0"])");
  EXPECT_THAT(run_words({"VSIM", "k", "ELE", "0", "FILTER", sum + "+.n"}), HasSubstr("at most 4096"));
  EXPECT_EQ(run("VSIM k ELE 0 COUNT 9223372036854775807 EF 1000000"), R"(["0"])");
}

TEST_F(VectorSets, AclAndMaxmemoryApply) {
  fill(1);
  run("ACL SETUSER default resetkeys ~other");
  EXPECT_THAT(run("VSIM k ELE 0"), StartsWith("-NOPERM"));
  run("ACL SETUSER default allkeys -@write");
  EXPECT_THAT(run("VREM k 0"), StartsWith("-NOPERM"));
  run("ACL SETUSER default +@all");
  run("CONFIG SET maxmemory-policy noeviction maxmemory 60mb");
  EXPECT_THAT(run_words({"VADD", "wide", "REDUCE", "4096", "FP32", random_vector(1, 4096), "a"}),
              HasSubstr("larger than maxmemory"));
  run("CONFIG SET maxmemory 1");
  EXPECT_THAT(add(1, 1), StartsWith("-OOM"));
  EXPECT_THAT(run("VSETATTR k 0 {}"), StartsWith("-OOM"));
  EXPECT_EQ(run("VREM k 0"), "1");
  EXPECT_THAT(run("MODULE LIST"), HasSubstr(R"(["name", "vectorset", "ver", 1, )"));
}

TEST_F(VectorSets, CompactionMovesASetThatHasShrunk) {
  padding = 600;
  fill(1500);
  for (size_t number = 0; number < 1500; ++number) {
    if (number % 8 != 0) run(fmt::format("VREM k {}", number));
  }
  const std::vector<std::string> before = described(*this, "k");
  const std::string names = run("VRANGE k - +");
  EXPECT_GT(compact_fully(*engine.keyspace.find_stored(0, "k")->box()), 0);
  EXPECT_EQ(described(*this, "k"), before);
  EXPECT_EQ(run("VRANGE k - +"), names);
  for (size_t number = 0; number < 1500; number += 8) ASSERT_EQ(run(fmt::format("VREM k {}", number)), "1");
}

TEST_F(VectorSets, CompactionMovesNames) {
  const auto name = [](size_t number) { return fmt::format("{:0600}", number); };
  for (size_t number = 0; number < 1500; ++number)
    run_words({"VADD", "k", "FP32", random_vector(number), name(number), "M", "4", "EF", "8"});
  const auto& names = View<vector_set::VectorSet>(engine.keyspace.find_stored(0, "k"))->content().names();
  const auto addresses = [&] {
    std::vector<const void*> all;
    names.visit_from("", [&](std::string_view each) { return all.emplace_back(each.data()) != nullptr; });
    return all;
  };
  for (size_t number = 0; number < 1500; ++number) {
    if (number % 8 != 0) run("VREM k " + name(number));
  }
  const std::vector<const void*> before = addresses();
  compact_fully(*engine.keyspace.find_stored(0, "k")->box());
  EXPECT_NE(addresses(), before);
  for (size_t number = 0; number < 1500; number += 8) {
    ASSERT_EQ(run(fmt::format("VRANGE k [{} + 1", name(number))), fmt::format(R"(["{}"])", name(number)));
    ASSERT_EQ(run("VREM k " + name(number)), "1");
  }
}

TEST_F(VectorSets, ADamagedGraphIsRefused) {
  // Two elements, each with these numbers: id, level, link count, capacity, links, and the length.
  const auto restore = [this](const std::vector<uint64_t>& first, const std::vector<uint64_t>& second) {
    rdb::Output out(0);
    rdb::ModuleOutput items(out);
    out.byte(rdb::kModuleValue);
    items.begin({"vectorset", 0});
    for (const uint64_t number : {1, 2, 16 << 8 | 1, 0}) items.number(number);
    for (const auto* numbers : {&first, &second}) {
      items.string(numbers == &first ? "a" : "b");
      items.string("\x7f");
      items.number(numbers->size());
      for (const uint64_t number : *numbers) items.number(number);
    }
    items.end();
    // A checksum of zero is not verified.
    return run_words(
        {"RESTORE", "k", "0", std::string(out.buffer.view()) + '\x09' + std::string(9, '\0'), "REPLACE"});
  };
  EXPECT_EQ(restore({1, 0, 1, 32, 2, 0}, {2, 0, 1, 32, 1, 0}), "+OK");
  EXPECT_EQ(restore({1, 0, 0, 32, 0}, {2, 0, 0, 32, 0}), "+OK");
  EXPECT_EQ(run("VLINKS k a"), R"([["b"]])");
  const std::vector<std::vector<uint64_t>> damaged = {{},
                                                      {2, 0, 0, 32, 0},
                                                      {1, 0, 1, 32, 1, 0},
                                                      {2, 0, 1, 32, 2, 0},
                                                      {2, 0, 2, 32, 1, 1, 0},
                                                      {2, 1, 1, 32, 1, 1, 16, 1, 0},
                                                      {2, 0, 1, 32, 1},
                                                      {2, 0, 1, 32, 1, 0, 0},
                                                      {2, 200, 1, 32, 1, 0},
                                                      {2, 0, UINT64_MAX, UINT64_MAX, 1, 0}};
  for (const std::vector<uint64_t>& second : damaged)
    EXPECT_THAT(restore({1, 0, 1, 32, 2, 0}, second), StartsWith("-ERR"));
}

}  // namespace
}  // namespace rk::test
