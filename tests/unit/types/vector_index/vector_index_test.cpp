#include "types/vector_index/vector_index.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "redkite/base/memory/memory.hpp"
#include "types/vector_index/ruler.hpp"

namespace rk::vectors {
namespace {

constexpr GraphOptions kSmallGraph{.m = 4, .ef_construction = 24, .ef_runtime = 20};

// An index beside the originals, which a plain scan can search.
struct Trial {
  explicit Trial(Space space, std::optional<GraphOptions> graph = std::nullopt) : index(space, graph) {}

  // Around a point far from zero. Only the first `free` elements vary independently.
  std::string draw(uint32_t free = UINT32_MAX) {
    std::vector<double> numbers;
    std::string vector;
    for (uint32_t i = 0; i < index.space().dimension; ++i) {
      numbers.push_back(i < free ? static_cast<double>(random() % 8000) / 100 : numbers[i - free]);
      append_element(vector, index.space().type, (numbers.back() + 40) * scale);
    }
    return vector;
  }
  std::string filled_with(double number) const {
    std::string vector;
    for (uint32_t i = 0; i < index.space().dimension; ++i) append_element(vector, index.space().type, number);
    return vector;
  }

  void set(Label label, const std::string& vectors) { index.set(label, originals[label] = vectors); }
  void remove(Label label) {
    index.remove(label);
    originals.erase(label);
  }

  template <class Run>
  Matches ask(std::string_view vector, Run run) {
    const auto original = [&](Label label) {
      ++originals_read;
      return hidden.contains(label) ? std::string_view() : originals.at(label);
    };
    const auto overdue = [&] { return is_overdue; };
    Query query{vector, original, overdue};
    if (allowed) query.allowed = *allowed;
    return run(query);
  }
  Matches nearest(std::string_view vector, size_t count) {
    return ask(vector, [&](const Query& query) { return index.nearest(query, count); });
  }
  Matches within(std::string_view vector, double radius) {
    return ask(vector, [&](const Query& query) { return index.within(query, radius); });
  }

  std::vector<Match> plain_scan(std::string_view vector, size_t count = SIZE_MAX) const {
    std::vector<Match> all;
    for (const auto& [label, vectors] : originals) {
      if (hidden.contains(label) || (allowed && !std::ranges::binary_search(*allowed, label))) continue;
      all.push_back({label, index.distance(vector, vectors)});
    }
    std::ranges::stable_sort(all, is_nearer, &Match::distance);
    all.resize(std::min(count, all.size()));
    return all;
  }

  // The share of the ten nearest that the index finds.
  double recall(uint32_t free) {
    constexpr size_t kQueries = 10;
    double found = 0;
    for (size_t i = 0; i < kQueries; ++i) {
      const std::string vector = draw(free);
      const std::vector<Match> truth = plain_scan(vector, 10);
      const std::vector<Match> matches = nearest(vector, 10).value();
      EXPECT_EQ(matches.size(), truth.size());
      for (const Match& match : matches) found += static_cast<double>(std::ranges::count(truth, match));
    }
    return found / (10 * kQueries);
  }

  VectorIndex index;
  std::minstd_rand random{1};
  double scale = 1;
  std::map<Label, std::string> originals;
  std::set<Label> hidden;
  std::optional<std::vector<Label>> allowed;
  bool is_overdue = false;
  size_t originals_read = 0;
};

// In this form NaN equals NaN.
std::vector<std::pair<Label, std::optional<double>>> comparable(const std::vector<Match>& matches) {
  std::vector<std::pair<Label, std::optional<double>>> pairs;
  pairs.reserve(matches.size());
  for (const auto& [label, distance] : matches) {
    pairs.emplace_back(label, std::isnan(distance) ? std::nullopt : std::optional(distance));
  }
  return pairs;
}

void expect_exact(Trial& trial, const std::string& vector) {
  std::vector<Match> truth = trial.plain_scan(vector);
  const size_t count = std::min<size_t>(1 + trial.random() % 12, truth.size());
  ASSERT_GT(count, 0);
  EXPECT_EQ(comparable(*trial.nearest(vector, count)), comparable({truth.begin(), truth.begin() + count}));
  const double radius = truth[count - 1].distance;
  std::erase_if(truth, [&](const Match& match) { return !(match.distance <= radius); });
  EXPECT_EQ(trial.within(vector, radius), truth);
}

// Mostly ordinary vectors, with copies, labels of several, and numbers that no sketch can hold.
void write_at_random(Trial& trial, Label labels) {
  constexpr double kStrange[] = {0, NAN, INFINITY, -INFINITY, 1e30, -1e200, 1e-30, 1e-200, 1e14};
  const Label label = trial.random() % labels;
  const size_t choice = trial.random() % 16;
  if (choice < 2) return trial.remove(label);
  if (choice == 2) return trial.set(label, trial.filled_with(kStrange[trial.random() % std::size(kStrange)]));
  if (choice == 3) return trial.set(label, trial.filled_with(50));
  std::string vectors = trial.draw();
  for (int more = choice == 4 ? 2 : 0; more > 0; --more) vectors += trial.draw();
  trial.set(label, vectors);
}

class EveryVectorSpace : public testing::TestWithParam<std::tuple<int, int, int>> {
 protected:
  Space space() const {
    const auto [type, metric, dimension] = GetParam();
    return {static_cast<ElementType>(type), static_cast<uint32_t>(dimension), static_cast<Metric>(metric)};
  }
};
INSTANTIATE_TEST_SUITE_P(, EveryVectorSpace,
                         testing::Combine(testing::Range(0, 6), testing::Range(0, 3),
                                          testing::Values(3, 20)));

TEST_P(EveryVectorSpace, AScanIsExactUnderRandomWrites) {
  Trial trial(space());
  for (int round = 0; round < 4; ++round) {
    for (int i = 0; i < 70; ++i) write_at_random(trial, 150);
    trial.index.check_invariants();
    ASSERT_EQ(trial.index.label_count(), trial.originals.size());
    expect_exact(trial, trial.draw());
    expect_exact(trial, trial.originals.begin()->second.substr(0, space().vector_bytes()));
    if (round == 1) trial.hidden = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
    if (round != 2) continue;
    trial.allowed.emplace();
    for (Label label = 0; label < 200; label += 2) trial.allowed->push_back(label);
  }
  for (const double strange : {0.0, 1e30, double{NAN}}) expect_exact(trial, trial.filled_with(strange));
}

TEST(VectorScan, IsExactAtAnyScale) {
  for (const Metric metric : {Metric::kL2, Metric::kInnerProduct, Metric::kCosine}) {
    for (const double scale : {1e-25, 1e-13, 1e-4, 1e12, 1e17}) {
      Trial trial({ElementType::kFloat32, 24, metric});
      trial.scale = scale;
      for (Label label = 0; label < 100; ++label) trial.set(label, trial.draw(2));
      for (int i = 0; i < 3; ++i) expect_exact(trial, trial.draw(2));
    }
  }
}

TEST(VectorScan, ReadsFewOriginalsAndReplacesThoseThatAreMissing) {
  for (const Metric metric : {Metric::kL2, Metric::kInnerProduct, Metric::kCosine}) {
    Trial trial({ElementType::kFloat32, 40, metric});
    for (Label label = 0; label < 1000; ++label) trial.set(label, trial.draw());
    const std::string vector = trial.draw();
    const std::vector<Match> matches = trial.nearest(vector, 10).value();
    EXPECT_LT(trial.originals_read, 50);
    for (const Match& match : matches) trial.hidden.insert(match.label);
    EXPECT_EQ(trial.nearest(vector, 10), trial.plain_scan(vector, 10));
  }
}

TEST(VectorIndex, KnowsWhatALabelHolds) {
  Trial trial({ElementType::kFloat32, 4, Metric::kL2}, kSmallGraph);
  const std::string a = trial.draw();
  const std::string b = trial.draw();
  EXPECT_FALSE(trial.index.holds(9000, a));
  EXPECT_THAT(*trial.nearest(a, 3), testing::IsEmpty());
  trial.set(9000, a + b);
  EXPECT_TRUE(trial.index.holds(9000, a + b));
  EXPECT_FALSE(trial.index.holds(9000, b + a));
  EXPECT_EQ(trial.index.vector_count(), 2);
  EXPECT_THAT(*trial.nearest(b, SIZE_MAX), testing::ElementsAre(Match{9000, 0}));
  EXPECT_THAT(*trial.nearest(b, 0), testing::IsEmpty());
  trial.set(9000, b);
  EXPECT_EQ(trial.index.vector_count(), 1);
  trial.remove(9000);
  EXPECT_FALSE(trial.index.contains(9000));
}

TEST(VectorIndex, GivesUpWhenOverdue) {
  Trial trial({ElementType::kFloat32, 4, Metric::kL2});
  for (Label label = 0; label < 1000; ++label) trial.set(label, trial.draw());
  trial.is_overdue = true;
  EXPECT_EQ(trial.nearest(trial.draw(), 1000), std::nullopt);
  EXPECT_EQ(trial.within(trial.draw(), INFINITY), std::nullopt);
  EXPECT_LT(trial.originals_read, 10);
}

TEST(VectorIndex, CountsItsMemoryAndGivesItBack) {
  const Space space{ElementType::kUint8, 3000, Metric::kL2};
  const std::string vector(space.vector_bytes(), 'x');
  const size_t before = memory::used_bytes();
  VectorIndex index(space);
  EXPECT_EQ(memory::used_bytes(), before);
  for (Label label = 0; label < 400; ++label) index.set(label * 50, vector);
  const size_t full = index.memory_bytes();
  EXPECT_NEAR(full, memory::used_bytes() - before, full * 0.02);
  for (Label label = 0; label < 100; ++label) index.remove(label * 50);
  EXPECT_LT(index.memory_bytes(), full * 0.8);
  EXPECT_TRUE(index.release_some());
  EXPECT_FALSE(index.release_some());
  EXPECT_LT(index.memory_bytes(), full / 10);
}

TEST(VectorGraph, KeepsItsRecallWhileAllItsNodesAreReplaced) {
  constexpr Label kLabels = 600;
  Trial trial({ElementType::kFloat32, 20, Metric::kCosine}, kSmallGraph);
  for (Label label = 0; label < kLabels; ++label) trial.set(label, trial.draw(5));
  EXPECT_GE(trial.recall(5), 0.95);
  const size_t bytes = trial.index.memory_bytes();
  for (Label label = 0; label < kLabels; ++label) trial.set(label, trial.draw(5));
  trial.index.check_invariants();
  EXPECT_GE(trial.recall(5), 0.95);
  EXPECT_LT(trial.index.memory_bytes(), bytes * 1.1);
  for (Label label = 0; label < kLabels; label += 2) trial.remove(label);
  trial.index.check_invariants();
  EXPECT_GE(trial.recall(5), 0.95);
}

TEST(VectorGraph, FindsEnoughWithFiltersMissingOriginalsAndRadii) {
  for (const Metric metric : {Metric::kL2, Metric::kInnerProduct}) {
    Trial trial({ElementType::kFloat32, 3, metric}, kSmallGraph);
    for (Label label = 0; label < 700; ++label) trial.set(label, trial.draw());
    const std::string vector = trial.draw();
    const std::vector<Match> truth = trial.plain_scan(vector, 60);
    EXPECT_EQ(trial.within(vector, truth.back().distance), truth);
    for (const Match& match : truth) trial.hidden.insert(match.label);
    EXPECT_EQ(trial.nearest(vector, 10), trial.plain_scan(vector, 10));
    trial.hidden.clear();
    for (const Label step : {2, 40}) {
      trial.allowed.emplace();
      for (Label label = 0; label < 700; label += step) trial.allowed->push_back(label);
      EXPECT_GE(trial.recall(3), 0.95);
    }
  }
}

TEST(VectorGraph, StaysSoundUnderStrangeVectorsUntilItIsEmpty) {
  for (const Space space : {Space{ElementType::kFloat64, 2, Metric::kInnerProduct},
                            Space{ElementType::kFloat16, 17, Metric::kCosine}}) {
    Trial trial(space, GraphOptions{.m = 1, .ef_construction = 1, .ef_runtime = 0});
    for (int i = 0; i < 1000; ++i) {
      write_at_random(trial, 300);
      if (i % 50 != 0) continue;
      trial.index.check_invariants();
      EXPECT_EQ(trial.nearest(trial.draw(), 5)->size(), std::min<size_t>(5, trial.originals.size()));
    }
    while (!trial.originals.empty()) {
      trial.remove(trial.originals.begin()->first);
      if (trial.originals.size() < 20) trial.index.check_invariants();
    }
    EXPECT_EQ(trial.index.memory_bytes(), 0);
  }
}

}  // namespace
}  // namespace rk::vectors
