#include "redkite/base/signal.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "redkite/base/errors.hpp"

namespace rk {
namespace {

// Subscriptions a, b and c. Each notes its letter, and then does its action, once.
class Signals : public testing::Test {
 protected:
  using Subscription = Signal<void()>::Subscription;

  std::unique_ptr<Subscription> subscribe(char letter) {
    return std::make_unique<Subscription>(signal, [this, letter] { hear(letter); });
  }
  void hear(char letter) {
    heard += letter;
    const auto action = std::exchange(actions.at(letter - 'a'), nullptr);
    if (action) action();
  }
  void when_heard(char letter, std::function<void()> action) { actions.at(letter - 'a') = std::move(action); }
  std::string raise() {
    signal();
    return std::exchange(heard, "");
  }

  Signal<void()> signal;
  std::string heard;
  std::array<std::function<void()>, 3> actions;
  std::unique_ptr<Subscription> a = subscribe('a'), b = subscribe('b'), c = subscribe('c');
};

TEST_F(Signals, AreHeardOnlyWhileSomeoneListens) {
  const Subscription dormant(
      signal, [this] { heard += 'd'; }, Initially::kStopped);
  a->start();
  EXPECT_EQ(raise(), "abc");
  a->stop();
  b->listen(signal.heard() && dormant.is_listening());
  c.reset();
  EXPECT_FALSE(signal.heard());
  EXPECT_EQ(raise(), "");
}

TEST_F(Signals, OneThatRestartsItselfIsCalledOnceAndHidesNobody) {
  when_heard('a', [this] {
    a->stop();
    a->start();
  });
  EXPECT_EQ(raise(), "abc");
  EXPECT_EQ(raise(), "bca");
}

TEST_F(Signals, OneMayStopItselfAndTheNext) {
  when_heard('a', [this] {
    a->stop();
    b->stop();
  });
  EXPECT_EQ(raise(), "ac");
  EXPECT_EQ(raise(), "c");
}

TEST_F(Signals, OneMayDestroyItselfAndTheNext) {
  when_heard('a', [this] {
    a.reset();
    b.reset();
  });
  EXPECT_EQ(raise(), "ac");
}

TEST_F(Signals, OneThatStartsDuringARoundHearsTheNextEvent) {
  b->stop();
  when_heard('a', [this] { b->start(); });
  EXPECT_EQ(raise(), "ac");
  EXPECT_EQ(raise(), "acb");
}

TEST_F(Signals, AStopInAnInnerRoundCountsInTheOuterOne) {
  when_heard('a', [this] { signal(); });
  when_heard('c', [this] { b.reset(); });
  EXPECT_EQ(raise(), "aabcc");
}

TEST_F(Signals, AnExceptionEndsTheRoundCleanly) {
  when_heard('b', [] { throw std::runtime_error("thrown"); });
  EXPECT_THROW(signal(), std::runtime_error);
  heard.clear();
  c.reset();
  EXPECT_EQ(raise(), "ab");
}

TEST(RefusableSignals, TheFirstErrorEndsTheRound) {
  using Refusable = Signal<Status()>;
  Refusable signal;
  EXPECT_TRUE(signal().ok());
  const Refusable::Subscription allows(signal, []() -> Status { return kOk; });
  const Refusable::Subscription refuses(signal, []() -> Status { return err::kSyntax; });
  const Refusable::Subscription unreached(signal, []() -> Status { return err::kWrongType; });
  EXPECT_TRUE(signal().is(err::kSyntax));
}

// Callbacks act at random. The model is, for each round in progress, the list of those who are still owed a
// call.
class SignalModel {
 public:
  void act() {
    const size_t who = random_() % subscriptions_.size();
    const size_t action = random_() % 8;
    if (action < 4) return start(who);
    if (action == 4) return raise();
    if (action == 5) {
      subscriptions_[who].reset();
    } else if (subscriptions_[who]) {
      subscriptions_[who]->stop();
    }
    std::erase(listening_, who);
    for (auto& round : owed_) std::erase(round, who);
  }

  size_t calls = 0;

 private:
  void start(size_t who) {
    if (std::ranges::count(listening_, who) == 0) listening_.push_back(who);
    if (subscriptions_[who]) return subscriptions_[who]->start();
    subscriptions_[who] = std::make_unique<Signal<void()>::Subscription>(signal_, [this, who] { hear(who); });
  }
  void raise() {
    if (owed_.size() == 3) return;
    owed_.push_back(listening_);
    signal_();
    EXPECT_TRUE(owed_.back().empty());
    owed_.pop_back();
  }
  void hear(size_t who) {
    ++calls;
    ASSERT_FALSE(owed_.back().empty());
    ASSERT_EQ(owed_.back().front(), who);
    std::erase(owed_.back(), who);
    for (size_t count = random_() % 4; count > 0; --count) act();
  }

  std::mt19937 random_{1};
  Signal<void()> signal_;
  std::array<std::unique_ptr<Signal<void()>::Subscription>, 6> subscriptions_;
  std::vector<size_t> listening_;
  std::vector<std::vector<size_t>> owed_;
};

TEST(SignalsAtRandom, NobodyMissesOrWronglyGetsAnEvent) {
  SignalModel model;
  for (int step = 0; step < 20'000 && !HasFailure(); ++step) model.act();
  EXPECT_GT(model.calls, 5'000U);
}

}  // namespace
}  // namespace rk
