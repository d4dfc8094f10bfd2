#include "types/sorted_set/sorted_set.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "conversation/garbage.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

using Pair = std::pair<double, std::string>;
using Pairs = std::vector<Pair>;

Pairs read(const SortedSet& set, Ranks ranks, Order order = Order::kAscending) {
  Pairs pairs;
  set.visit(ranks, order, [&](Scored element) { pairs.emplace_back(element.score, element.name); });
  return pairs;
}

using test::collect_garbage;

// A set and its model, under the same random edits.
class Twins {
 public:
  Twins(uint64_t seed, size_t name_count, size_t padding = 0)
      : random_(seed), name_count_(name_count), padding_(padding) {}

  SortedSet& set() { return *set_; }
  Pairs expected() const { return {ordered_.begin(), ordered_.end()}; }

  void put(const std::string& name, double score) {
    set_->set(name, score);
    forget(name);
    scores_[name] = score;
    ordered_.emplace(score, name);
  }
  void put() { put(name(), score()); }

  void erase() {
    const std::string victim = name();
    RC_ASSERT(set_->erase(victim) == forget(victim));
  }

  void erase_range(size_t most) {
    const Ranks ranks = some_ranks(most);
    for (const Pair& pair : slice(expected(), ranks)) forget(pair.second);
    const uint32_t changes = set_->changes();
    set_->erase(ranks);
    RC_ASSERT(set_->changes() - changes == ranks.size());
  }

  void edit() { below(3) == 0 ? erase() : put(); }

  void check() {
    set_->check_invariants();
    const Pairs all = expected();
    RC_ASSERT(set_->size() == all.size());
    RC_ASSERT(read(*set_, {0, all.size()}) == all);
    for (int i = 0; i < 20; ++i) {
      const Ranks ranks = some_ranks(100);
      Pairs part = slice(all, ranks);
      RC_ASSERT(read(*set_, ranks) == part);
      std::ranges::reverse(part);
      RC_ASSERT(read(*set_, ranks, Order::kDescending) == part);
      check_name(all, name());
      check_score(all, score());
    }
  }

 private:
  static Pairs slice(const Pairs& all, Ranks ranks) {
    return {all.begin() + ranks.begin, all.begin() + ranks.end};
  }

  void check_name(const Pairs& all, const std::string& probe) {
    const auto ranked = set_->rank_of(probe);
    RC_ASSERT(ranked.has_value() == scores_.contains(probe));
    RC_ASSERT(set_->score_of(probe) == (ranked ? std::optional(scores_[probe]) : std::nullopt));
    if (ranked) RC_ASSERT(all.at(ranked->rank) == Pair(ranked->score, probe));
  }

  void check_score(const Pairs& all, double probe) {
    const size_t below = std::ranges::lower_bound(all, probe, {}, &Pair::first) - all.begin();
    const size_t up_to = std::ranges::upper_bound(all, probe, {}, &Pair::first) - all.begin();
    RC_ASSERT(set_->count_before(Cut(Cut::kBefore, probe)) == below);
    RC_ASSERT(set_->count_before(Cut(Cut::kAfter, probe)) == up_to);
  }

  bool forget(const std::string& name) {
    const auto found = scores_.find(name);
    if (found == scores_.end()) return false;
    ordered_.erase({found->second, name});
    scores_.erase(found);
    return true;
  }

  size_t below(size_t bound) { return random_() % bound; }
  std::string name() {
    const size_t number = below(name_count_);
    return number == 0
               ? ""
               : std::string(number % 5 + (number % 7 == 1 ? padding_ : 0), '\xf0') + std::to_string(number);
  }
  double score() {
    const auto whole = static_cast<double>(static_cast<int64_t>(random_()) >> below(64));
    const double choices[] = {static_cast<double>(below(4)), whole, whole / 100, whole / 7, whole * 1e290};
    return choices[below(std::size(choices))];
  }
  Ranks some_ranks(size_t most) {
    const size_t begin = below(scores_.size() + 1);
    return {begin, std::min(begin + below(most + 1), scores_.size())};
  }

  std::mt19937_64 random_;
  size_t name_count_;
  size_t padding_;
  Owned<SortedSet> set_;
  std::map<std::string, double> scores_;
  std::set<Pair> ordered_;
};

TEST(SortedSet, MatchesAModel) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Twins twins(seed, *rc::gen::element(3, 40, 120, 400), *rc::gen::element(0, 0, 70, 600));
    for (int round = 0; round < 4; ++round) {
      for (int i = 0; i < 150; ++i) twins.edit();
      twins.check();
      twins.erase_range(60);
    }
    twins.check();
  }));
}

TEST(SortedSet, StaysPackedWithLongMembersAndAnswersAsRedisWould) {
  Owned<SortedSet> set;
  set->set("short", 1);
  set->set(std::string(300, 'x'), -0.0);
  EXPECT_EQ(set->changes(), 2);
  EXPECT_EQ(set->encoding(), "skiplist");
  EXPECT_FALSE(set->entry()->boxed());
  EXPECT_TRUE(std::signbit(set->score_of(std::string(300, 'x')).value_or(0)));

  SortedSet::Loader loader(2);
  set->visit({0, 2}, Order::kDescending, [&](Scored element) { loader.add(element.name, element.score); });
  Owned<SortedSet> loaded;
  ASSERT_TRUE(loader.finish(*loaded));
  EXPECT_EQ(loaded->entry()->value(), set->entry()->value());
}

TEST(SortedSet, GrowsDeepThenShrinksAndGivesItsMemoryBack) {
  collect_garbage();
  const size_t before = memory::chunks.live_bytes();
  {
    Twins twins(1, 200'000);
    for (int i = 0; i < 20'000; ++i) twins.put("up" + std::to_string(i), i);
    for (int i = 0; i < 20'000; ++i) twins.put("down" + std::to_string(i), -i);
    for (int i = 0; i < 60'000; ++i) twins.edit();
    twins.check();
    while (twins.set().size() > 5) {
      twins.erase_range(twins.set().size() / 2);
      twins.check();
    }
  }
  collect_garbage();
  EXPECT_EQ(memory::chunks.live_bytes(), before);
}

TEST(SortedSet, PackingKeepsEveryScore) {
  EXPECT_TRUE(rc::check([](int64_t bits) {
    Owned<SortedSet> set;
    for (int shift = 0; shift < 64; ++shift) {
      const auto whole = static_cast<double>(bits >> shift);
      const double power = std::ldexp(1, shift);
      for (const double score : {whole, whole / 10, whole / 1000, whole / 3, power, power - 1, -power,
                                 -power - 1, HUGE_VAL, -HUGE_VAL, 5e-324}) {
        set->set("", score);
        RC_ASSERT(set->score_of("") == std::optional(score));
      }
    }
  }));
}

TEST(SortedSet, FrozenContentIgnoresLaterEdits) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Twins twins(seed, 6000);
    for (int i = 0; i < 5000; ++i) twins.put();
    const Pairs at_start = twins.expected();
    Pairs frozen_pairs;
    const auto frozen = twins.set().entry()->box()->freeze();
    do {
      for (int i = 0; i < 300; ++i) twins.edit();
      twins.erase_range(50);
    } while (frozen->read_some([&](const Element& element) {
      frozen_pairs.emplace_back(load<double>(element.value.data()), element.name);
    }));
    std::ranges::sort(frozen_pairs);
    EXPECT_EQ(frozen_pairs, at_start);
    twins.check();
  }
}

TEST(SortedSet, LoadsInAnyOrderAndCopies) {
  for (const size_t count : {1, 128, 129, 2049, 5000}) {
    Pairs pairs;
    for (size_t i = 0; i < count; ++i) pairs.emplace_back(i * 7919 % 100, std::to_string(i));
    SortedSet::Loader loader(count / 2);
    for (const auto& [score, name] : pairs) loader.add(name, score);
    Owned<SortedSet> set;
    ASSERT_TRUE(loader.finish(*set));
    Owned<SortedSet> copy;
    copy->copy_from(*set->entry());
    set->erase(Ranks{0, count});

    std::ranges::sort(pairs);
    EXPECT_EQ(read(*copy, {0, copy->size()}), pairs);
    EXPECT_EQ(copy->encoding(), count <= 128 ? "listpack" : "skiplist");
    EXPECT_TRUE(set->empty());
  }
}

TEST(SortedSet, LoaderRefusesRepeatedNamesAndNan) {
  for (const size_t count : {3, 300}) {
    for (const Scored bad : {Scored{"1", 5}, Scored{"new", NAN}}) {
      SortedSet::Loader loader(count);
      for (size_t i = 0; i < count; ++i) loader.add(std::to_string(i), 0);
      loader.add(bad.name, bad.score);
      Owned<SortedSet> set;
      EXPECT_FALSE(loader.finish(*set));
      EXPECT_FALSE(set->exists());
    }
  }
}

TEST(SortedSet, CutsByNameAmongEqualScores) {
  for (const int count : {100, 5000}) {
    Owned<SortedSet> set;
    for (int i = 0; i < count; ++i) set->set(std::to_string(10'000 + i), 0);
    for (int i = 0; i < count; ++i) {
      const std::string name = std::to_string(10'000 + i);
      ASSERT_EQ(set->count_before(Cut(Cut::kBefore, name)), i);
      ASSERT_EQ(set->count_before(Cut(Cut::kAfter, name)), i + 1);
    }
  }
}

TEST(SortedSet, AnUnchangedScoreIsNoChange) {
  for (const std::string& name : {std::string("short"), std::string(65, 'x'), std::string(9000, 'x')}) {
    Owned<SortedSet> set;
    set->set(name, 1);
    set->set(name, 1);
    set->erase("absent");
    EXPECT_EQ(set->changes(), 1);
  }
}

}  // namespace
}  // namespace rk
