#include <functional>
#include <random>
#include <set>

#include "insight_conversation.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::test {
namespace {

// Traffic comes in steps of a tenth of a second.
class Doctor : public InsightConversation {
 protected:
  using Step = std::function<void()>;

  Doctor() {
    for (int i = 0; i < 20; ++i) crowd.push_back(&connect());
  }

  int below(int bound) { return static_cast<int>(random() % bound); }
  // Low numbers are far likelier.
  int popular(int bound) { return below(1 + below(1 + below(bound))); }
  Client& anyone() { return *crowd[below(static_cast<int>(crowd.size()))]; }
  template <class... Words>
  std::string send(fmt::format_string<Words...> command, Words&&... words) {
    return anyone().run(fmt::format(command, std::forward<Words>(words)...));
  }

  void read_through_cache() {
    for (int i = 0; i < 10; ++i) {
      const int item = popular(3000);
      if (send("GET shop:item:{}", item) == "nil") send("SET shop:item:{} {} EX 600", item, text);
    }
  }
  // Each lasts two seconds, and some browsers come back after that.
  void use_sessions() {
    send("SET session:{} {} EX 2", ++sessions, text);
    for (int i = 0; i < 4; ++i) send("GET session:{}", std::max(sessions - below(40), 1));
  }
  void use_queues() {
    send("LPUSH queue:{} {}", below(30), text);
    send("RPOP queue:{}", below(30));
    for (int i = 0; i < 3; ++i) send("LLEN queue:{}", below(200));
  }
  void use_counters() {
    const int address = below(5000);
    send("GET rate:{}", address);
    send("INCR rate:{}", address);
    send("PEXPIREAT rate:{} {}", address, FakeClock::kStart + 60'000);
    send("HINCRBY views:{} count 1", below(500));
  }
  // They are always wanted, and change hands often.
  void use_locks() {
    for (int i = 0; i < 2; ++i) {
      send("SETNX mutex:1 1");
      send("LOCK.ACQUIRE lock:report worker{} 30000", i);
    }
    send("SET leader:1 node{} NX EX 15", below(3));
    send("EXISTS banned:{}", below(100'000));
    if (below(4) != 0) return;
    send("DEL mutex:1");
    send("LOCK.RELEASE lock:report worker0");
  }

  // Gives each finding that was made on the way, once, as "kind family".
  std::set<std::string> play(int seconds, const Step& step) {
    std::set<std::string> found;
    for (int i = 1; i <= seconds * 10; ++i) {
      step();
      advance(100);
      if (i % 10 != 0) continue;
      const std::string reply = ask("CACHE.DOCTOR FINDINGS");
      const std::vector<std::string> kinds = each(reply, "kind");
      const std::vector<std::string> families = each(reply, "family");
      for (size_t j = 0; j < kinds.size(); ++j) found.insert(kinds[j] + " " + families[j]);
    }
    return found;
  }
  std::set<std::string> play_with_healthy_traffic(int seconds, const Step& fault) {
    return play(seconds, [&] {
      read_through_cache();
      use_sessions();
      fault();
    });
  }
  void stampede(std::string_view key) {
    for (Client* client : crowd) client->run(fmt::format("GET {}", key));
    for (Client* client : crowd) client->run(fmt::format("SET {} x PX 1500", key));
  }

  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): tests are seeded.
  std::vector<Client*> crowd;
  std::string text = std::string(200, 'v');
  int sessions = 0;
  int steps = 0;
};

TEST_F(Doctor, FindsNothingInHealthyTrafficFromAColdStart) {
  run("LOCK.ACQUIRE lock:long-job worker 600000");
  const auto others = [&] {
    use_queues();
    use_counters();
    use_locks();
  };
  EXPECT_THAT(play_with_healthy_traffic(20, others), IsEmpty());
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("Nothing is wrong."));
}

TEST_F(Doctor, FindsNothingWhileAServerIsFilledAtASteadyRate) {
  EXPECT_THAT(play(8, [&] { repeat(30, "SET page:{0} " + text + " EX 600", 30 * steps++); }), IsEmpty());
}

TEST_F(Doctor, FindsNoWaveInAColdStartWhoseMissesTailOffOrPause) {
  const auto read_through = [&] {
    if (++steps > 50 && steps <= 80) return;
    for (int i = 0; i < 50; ++i) {
      if (const int n = popular(10'000); send("GET page:{}", n) == "nil") send("SET page:{} x EX 600", n);
    }
  };
  EXPECT_THAT(play(16, read_through), IsEmpty());
}

TEST_F(Doctor, FindsNothingInKeysThatWereLoadedWithJitter) {
  run("CONFIG SET ttl-jitter \"page: 10\"");
  repeat(4000, "SET page:{0} x EX 300");
  EXPECT_THAT(play(5, [] {}), IsEmpty());
}

TEST_F(Doctor, FindsLookupsOfKeysThatNeverExistAndSeesThemStop) {
  const auto fault = [&] { repeat(5, "GET shop:item:{0}", 1'000'000 + 5 * steps++); };
  EXPECT_THAT(play_with_healthy_traffic(10, fault), ElementsAre("absent-keys shop:item:*"));
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("are for keys that never exist"));
  play(10, [] {});
  EXPECT_THAT(play_with_healthy_traffic(2, [] {}), IsEmpty());
}

TEST_F(Doctor, TakesAnAbsentBitmapCounterOrFilterForAnEmptyOne) {
  const auto look = [&] {
    repeat(5, "GETBIT active:{0} 7", 5 * steps);
    repeat(5, "PFCOUNT visitors:{0}", 5 * steps);
    repeat(5, "BF.EXISTS shown:{0} item", 5 * steps++);
  };
  EXPECT_THAT(play(10, look), IsEmpty());
}

TEST_F(Doctor, FindsAComingExpiryWave) {
  repeat(1500, "SET price/{0}/eur 1 EX 300");
  EXPECT_THAT(play_with_healthy_traffic(5, [] {}), ElementsAre("expiry-wave price/*/eur"));
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("In 5 minutes, about 1500 keys"));
}

TEST_F(Doctor, FindsAStampede) {
  const auto fault = [&] {
    if (++steps % 20 == 0) stampede("page:home");
  };
  EXPECT_THAT(play_with_healthy_traffic(5, fault), ElementsAre("stampede page:*"));
  EXPECT_THAT(ask("CACHE.DOCTOR FINDINGS"), HasSubstr(R"("key", "page:home", "database", 0)"));
}

TEST_F(Doctor, FindsNoStampedeWhereOneClientRebuilds) {
  const auto rebuild = [&] {
    for (Client* client : crowd) client->run("GET page:home");
    send("SET page:home x PX 50");
  };
  EXPECT_THAT(play(5, rebuild), IsEmpty());
}

TEST_F(Doctor, FindsTooLittleMemory) {
  run(fmt::format("CONFIG SET compression no maxmemory-policy allkeys-lru maxmemory {}",
                  memory::data_bytes() + 500'000));
  const std::string page(5000, 'p');
  const auto traffic = [&] {
    for (int i = 0; i < 10; ++i) {
      if (const int n = below(300); send("GET page:{}", n) == "nil") send("SET page:{} {}", n, page);
      if (const int n = below(20); send("GET user:{}", n) == "nil") send("SET user:{} x", n);
    }
  };
  EXPECT_THAT(play(8, traffic), ElementsAre("low-memory page:*"));
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("hit rate would be about"));
}

TEST_F(Doctor, FindsRefusedWrites) {
  repeat(50, "SET page:{0} " + text);
  run("CONFIG SET maxmemory 1");
  EXPECT_THAT(play(1, [&] { run("SET page:new x"); }), ElementsAre("low-memory page:*"));
}

TEST_F(Doctor, BlamesNoFamilyForAWriteThatCouldNeverFit) {
  repeat(50, "SET page:{0} x");
  const size_t limit = memory::data_bytes() + 2'000'000;
  run(fmt::format("CONFIG SET maxmemory-policy allkeys-lru maxmemory {}", limit));
  ASSERT_THAT(run("SET huge " + std::string(limit, 'x')), HasSubstr("OOM"));
  EXPECT_THAT(play(1, [] {}), IsEmpty());
}

TEST_F(Doctor, FindsAFamilyThatIsNeverRead) {
  const auto fault = [&] { repeat(5, "SET audit:{0} " + text, 5 * steps++); };
  EXPECT_THAT(play_with_healthy_traffic(10, fault), ElementsAre("never-read audit:*"));
}

TEST_F(Doctor, FindsAStuckLockByItsWaiters) {
  run("LOCK.ACQUIRE lock:order:7 dead 600000");
  ASSERT_EQ(connect().run("LOCK.ACQUIRE lock:order:7 next 1000 WAIT 0"), kBlocked);
  EXPECT_THAT(play_with_healthy_traffic(8, [&] { use_locks(); }), ElementsAre("stuck-lock lock:order:*"));
}

TEST_F(Doctor, FindsStuckLocksByThoseWhoPollThem) {
  run("LOCK.ACQUIRE job:7 dead 600000");
  run("SETNX guard:7 dead");
  const auto poll = [&] {
    send("LOCK.ACQUIRE job:7 next 1000");
    send("SET guard:7 next NX PX 1000");
  };
  EXPECT_THAT(play_with_healthy_traffic(9, poll), ElementsAre("stuck-lock guard:*", "stuck-lock job:*"));
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("It has no TTL"));
}

TEST_F(Doctor, TellsAUserNothingAboutKeysThatTheyMayNotRead) {
  run("ACL SETUSER ann on nopass +@all ~page:home");
  asker.run("AUTH ann x");
  run("LOCK.ACQUIRE lock:order:7 dead 600000");
  connect().run("LOCK.ACQUIRE lock:order:7 next 1000 WAIT 0");
  stampede("page:home");
  stampede("secret:1");
  const auto fault = [&] { repeat(5, "GET shop:item:{0}", 5 * steps++); };
  EXPECT_THAT(play(8, fault), ElementsAre("stampede page:home"));
  EXPECT_EQ(each(run("CACHE.DOCTOR FINDINGS"), "kind").size(), 4);
}

}  // namespace
}  // namespace rk::test
