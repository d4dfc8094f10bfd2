#include <random>

#include "features/insight/observer.hpp"
#include "insight_conversation.hpp"

namespace rk::test {
namespace {

struct Replay {
  double hit_rate;
  std::vector<insight::Curve::Point> curve;
};

// Only one server may live at a time, since the process's memory is counted as one.
Replay replay(std::string_view policy, size_t limit_bytes) {
  constexpr int kReads = 3000;
  TestEngine server(
      fmt::format("--compression no --maxmemory-policy {} --maxmemory {}", policy, limit_bytes));
  server.stop_recording();
  server.advance(100);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): tests are seeded.
  int hits = 0;
  for (int i = 0; i < kReads; ++i) {
    const std::string key = fmt::format("page:{}", random() % (1 + random() % 600));
    if (server.run_words({"GETRANGE", key, "0", "0"}) == R"("x")") {
      ++hits;
    } else {
      server.run_words({"SET", key, std::string(40'000, 'x')});
    }
    if (i % 10 == 0) server.advance(5);
  }
  return {static_cast<double>(hits) / kReads, server.engine.feature<insight::Observer>().sample.curve()};
}

class HitRateCurve : public ::testing::TestWithParam<const char*> {};

TEST_P(HitRateCurve, ForetellsWhatServersOfHalfAndTwiceTheSizeGet) {
  constexpr size_t kLimit = 8'000'000;
  const Replay present = replay(GetParam(), kLimit);
  ASSERT_EQ(present.curve.size(), 5);
  EXPECT_EQ(present.curve[1].bytes, kLimit / 2);
  EXPECT_NEAR(present.curve[2].hit_rate, present.hit_rate, 0.005);
  // So short a run has a good deal of chance in it.
  EXPECT_NEAR(present.curve[1].hit_rate, replay(GetParam(), kLimit / 2).hit_rate, 0.06);
  EXPECT_NEAR(present.curve[3].hit_rate, replay(GetParam(), kLimit * 2).hit_rate, 0.06);
}

INSTANTIATE_TEST_SUITE_P(Policies, HitRateCurve, ::testing::Values("allkeys-lru", "allkeys-adaptive"));

class CurveWithoutLimit : public InsightConversation {};

TEST_F(CurveWithoutLimit, IsFlatAboveThePresentSize) {
  repeat(50, "SET page:{0} x");
  repeat(100, "GET page:{0}");
  const std::vector<insight::Curve::Point> curve = engine.feature<insight::Observer>().sample.curve();
  EXPECT_EQ(curve[2].hit_rate, 0.5);
  EXPECT_EQ(curve[4].hit_rate, 0.5);
  EXPECT_LT(curve[0].hit_rate, 0.5);
  EXPECT_THAT(ask("CACHE.CURVE"), ::testing::EndsWith(R"(, "0.5"]])"));
}

}  // namespace
}  // namespace rk::test
