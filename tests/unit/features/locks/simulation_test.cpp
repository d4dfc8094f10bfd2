// Random clients work on a few locks in every mode, while a model checks every reply and message. The model
// grants by the documented rules alone, so to agree with it is to keep these promises: never a writer beside
// another holder, never more holders than the limit, first come first served, and no lost wake-up.
// LOCK_SIMULATION_SEEDS runs more seeds.

#include <cstdlib>
#include <list>
#include <map>
#include <random>
#include <set>

#include <fmt/ranges.h>

#include "conversation/conversation.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::test {
namespace {

constexpr int kClients = 8;
constexpr int kOwners = 9;
constexpr int kKeys = 3;
constexpr int kGoneClient = -1;
constexpr size_t kPermits = 2;

// Each mode is the words that ask for it.
constexpr std::string_view kExclusiveMode;
constexpr std::string_view kSharedMode = " SHARED";
constexpr std::string_view kCountedMode = " LIMIT 2";

// All times are milliseconds on the steady clock.
struct Request {
  int client = 0;
  std::set<std::string> keys;
  std::string owner;
  std::string_view mode;
  int64_t lease_ms = 0;
  bool reentrant = false;
  int64_t keepalive_ms = 0;
  int64_t gives_up_at = INT64_MAX;
  std::string channel;  // Empty if it blocks.
  bool has_subscriber = false;
};

struct Renewal {
  int client;
  int64_t lease_ms;
  int64_t until;
};

struct Hold {
  void lengthen(int64_t deadline) {
    surely_held_until = std::max(surely_held_until, deadline);
    surely_over_after = std::max(surely_over_after, deadline);
  }

  int64_t token = 0;
  int64_t count = 0;
  int64_t surely_held_until = 0;
  int64_t surely_over_after = 0;
  std::vector<Renewal> renewals;
};

// What the clients have been promised about one key.
struct ModelLock {
  bool has_room_for(std::string_view wanted) const {
    if (holds.empty()) return true;
    return wanted == mode && (mode == kSharedMode || (mode == kCountedMode && holds.size() < kPermits));
  }

  std::string_view mode;
  std::map<std::string, Hold> holds;  // By owner.
  int64_t last_token = 0;
};

enum class Verdict { kWait, kGrant, kHoldsAlready, kModeError };

class LockSimulation {
 public:
  explicit LockSimulation(int seed) : random_(seed) { start({}); }

  void step() {
    const std::string key = some_key();
    const int action = below(100);
    if (action < 42) acquire(some_request(key));
    if (action >= 42 && action < 62) release(key);
    if (action >= 62 && action < 67) extend(key);
    if (action >= 67 && action < 88) pass_time(below(40));
    if (action >= 88 && action < 90) force(key);
    if (action >= 90 && action < 95) disconnect(below(kClients));
    if (action >= 95 && action < 97) squeeze_memory();
    if (action >= 97 && action < 99) server_->clock.step_ms += (below(200) - 100) * int64_t{1'000'000};
    if (action == 99) restart();
    serve_line();
    compare_with_server();
  }

  std::map<std::string, int> hand_overs;  // By kind.

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  int64_t now() const { return server_->clock.elapsed_ns / 1'000'000; }
  std::string some_key() { return "lock" + std::to_string(below(kKeys)); }
  std::string some_owner() { return "owner" + std::to_string(below(kOwners)); }
  std::string likely_holder(const ModelLock& lock) {
    if (lock.holds.empty() || below(3) == 0) return some_owner();
    return std::next(lock.holds.begin(), below(static_cast<int>(lock.holds.size())))->first;
  }

  Request some_request(const std::string& key) {
    Request request{
        .client = below(kClients), .keys = {key}, .owner = some_owner(), .lease_ms = 20 + below(100)};
    if (below(4) == 0) request.keys.insert({some_key(), some_key()});
    if (request.keys.size() > 1) return request;
    request.mode = std::array{kExclusiveMode, kSharedMode, kCountedMode}[below(3)];
    request.reentrant = below(3) == 0;
    if (below(4) == 0) request.keepalive_ms = 1 + below(300);
    return request;
  }

  void start(const FakeClock& clock) {
    log_listener_.reset();
    server_ = std::make_unique<TestEngine>("--maxmemory-policy allkeys-random");
    server_->clock = clock;
    Engine& engine = server_->engine;
    engine.read_clock();
    Session replay(engine);
    replay.replays = true;
    engine.upkeep().suspend();
    engine.dispatcher.receive(replay, log_);
    engine.upkeep().resume();
    EXPECT_EQ(replay.last_replay_error, "");
    log_listener_.emplace(engine.journal.flushed, [this](std::string_view bytes) { log_ += bytes; });
    for (Client*& client : clients_) client = &server_->connect();
    subscriber_ = &server_->connect();
  }

  // The clock does not move, and may have been set back, so only the log can make the next token larger.
  void restart() {
    line_.clear();
    for (auto& [key, lock] : locks_) {
      for (auto& [owner, hold] : lock.holds) hold.renewals.clear();
    }
    start(FakeClock(server_->clock));
  }

  // `request` is in the line, or else a newcomer.
  Verdict judge(const Request& request) {
    std::set<int64_t> tokens;
    size_t held_keys = 0;
    bool may_enter = true;
    for (const std::string& key : request.keys) {
      const ModelLock& lock = locks_[key];
      if (const auto hold = lock.holds.find(request.owner); hold != lock.holds.end()) {
        if (lock.mode != request.mode) return Verdict::kModeError;
        tokens.insert(hold->second.token);
        ++held_keys;
      }
      const auto first =
          std::ranges::find_if(line_, [&](const Request& each) { return each.keys.contains(key); });
      may_enter &= lock.has_room_for(request.mode) && (first == line_.end() || &*first == &request);
    }
    if (held_keys == 0) return may_enter ? Verdict::kGrant : Verdict::kWait;
    return held_keys == request.keys.size() && tokens.size() == 1 ? Verdict::kHoldsAlready
                                                                  : Verdict::kModeError;
  }

  std::string command_for(const Request& request) {
    std::vector<std::string> keys(request.keys.begin(), request.keys.end());
    std::ranges::shuffle(keys, random_);
    std::string line = keys.size() == 1 ? "LOCK.ACQUIRE" : fmt::format("LOCK.MACQUIRE {}", keys.size());
    line += fmt::format(" {} {} {}{}", fmt::join(keys, " "), request.owner, request.lease_ms, request.mode);
    if (request.reentrant) line += " REENTRANT";
    if (request.keepalive_ms > 0) line += fmt::format(" KEEPALIVE {}", request.keepalive_ms);
    return line;
  }

  void acquire(Request request) {
    if (clients_[request.client]->session().blocked) return;
    std::string line = command_for(request);
    const bool waits = below(5) > 0;
    if (waits) {
      const int wait_ms = below(3) * 60;
      if (wait_ms > 0) request.gives_up_at = now() + wait_ms;
      line += fmt::format(" WAIT {}", wait_ms);
    }
    if (waits && below(2) == 0) {
      request.channel = "channel" + std::to_string(++channel_count_);
      request.has_subscriber = below(6) > 0;
      if (request.has_subscriber) subscriber_->run("SUBSCRIBE " + request.channel);
      line += " NOTIFY " + request.channel;
    }
    const std::string reply = clients_[request.client]->run(line);
    if (const Verdict verdict = judge(request); verdict != Verdict::kWait)
      return expect(verdict, request, reply);
    ASSERT_EQ(reply, waits && request.channel.empty() ? kBlocked : "nil")
        << "too many holders, or overtaking";
    if (waits) join_line(request);
  }

  void join_line(const Request& request) {
    const auto repeated = std::ranges::find_if(line_, [&](const Request& old) {
      return !old.channel.empty() && !request.channel.empty() && old.owner == request.owner &&
             old.keys == request.keys && old.mode == request.mode;
    });
    if (repeated == line_.end()) return line_.push_back(request);
    *repeated = request;
  }

  void expect(Verdict verdict, const Request& request, const std::string& reply) {
    if (verdict == Verdict::kModeError) {
      ASSERT_THAT(reply, testing::AnyOf(StartsWith("-LOCKMODE"), "0"));
      return;
    }
    const int64_t token = to_integer(reply).value_or(0);
    for (const std::string& key : request.keys) {
      ModelLock& lock = locks_[key];
      Hold& hold = lock.holds[request.owner];
      if (verdict == Verdict::kGrant) {
        ASSERT_GT(token, std::max(lock.last_token, highest_earlier_token_))
            << "a lost wake-up, or a token that did not rise: " << reply;
        lock.mode = request.mode;
        lock.last_token = hold.token = token;
      }
      ASSERT_EQ(token, hold.token) << reply;
      if (verdict == Verdict::kGrant || request.reentrant) ++hold.count;
      hold.lengthen(now() + request.lease_ms);
      if (request.keepalive_ms > 0 && request.client != kGoneClient) keep_alive(hold, request);
    }
  }

  void keep_alive(Hold& hold, const Request& request) {
    const Renewal asked{request.client, request.lease_ms, now() + request.keepalive_ms};
    const auto old = std::ranges::find(hold.renewals, asked.client, &Renewal::client);
    if (old == hold.renewals.end()) return hold.renewals.push_back(asked);
    if (old->until < asked.until) *old = asked;
  }

  void release(const std::string& key) {
    ModelLock& lock = locks_[key];
    const std::string owner = likely_holder(lock);
    auto hold = lock.holds.find(owner);
    std::string line = fmt::format("LOCK.RELEASE {} {}", key, owner);
    if (below(2) == 0) {
      std::erase_if(line_, [&](const Request& request) {
        return !request.channel.empty() && request.owner == owner && request.keys.contains(key);
      });
    } else {
      if (below(8) == 0) hold = lock.holds.end();
      line += fmt::format(" TOKEN {}", hold != lock.holds.end() ? hold->second.token : 1);
    }
    ASSERT_EQ(server_->run(line), hold != lock.holds.end() ? std::to_string(--hold->second.count) : "nil");
    if (hold != lock.holds.end() && hold->second.count == 0) lock.holds.erase(hold);
  }

  void extend(const std::string& key) {
    ModelLock& lock = locks_[key];
    const std::string owner = likely_holder(lock);
    const int lease_ms = 1 + below(150);
    const bool holds = lock.holds.contains(owner);
    ASSERT_EQ(server_->run(fmt::format("LOCK.EXTEND {} {} {}", key, owner, lease_ms)), holds ? "1" : "0");
    if (holds) lock.holds[owner].lengthen(now() + lease_ms);
  }

  void force(const std::string& key) {
    server_->run("DEL " + key);
    locks_[key].holds.clear();
  }

  void disconnect(int client) {
    clients_[client]->disconnect();
    clients_[client] = &server_->connect();
    std::erase_if(
        line_, [&](const Request& request) { return request.client == client && request.channel.empty(); });
    for (Request& request : line_) {
      if (request.client == client) request.client = kGoneClient;
    }
    for (auto& [key, lock] : locks_) {
      for (auto& [owner, hold] : lock.holds)
        std::erase_if(hold.renewals, [client](const Renewal& renewal) { return renewal.client == client; });
    }
    server_->end_turn();
  }

  void squeeze_memory() {
    server_->run("MSET a 1 b 2 c 3");
    server_->run("CONFIG SET maxmemory 1");
    EXPECT_EQ(server_->run("EXISTS a b c"), "0");
    server_->run("CONFIG SET maxmemory 0");
  }

  void pass_time(int ms) {
    for (; ms > 0 && !testing::Test::HasFailure(); --ms) {
      server_->advance(1);
      std::erase_if(line_, [this](const Request& request) {
        if (now() < request.gives_up_at) return false;
        EXPECT_TRUE(!request.channel.empty() || clients_[request.client]->next_reply() == "nil");
        return true;
      });
      for (auto& [key, lock] : locks_) {
        for (auto each = lock.holds.begin(); each != lock.holds.end();)
          each = has_ended(key, each->first, each->second) ? lock.holds.erase(each) : std::next(each);
      }
      serve_line();
    }
  }

  static std::string description(const std::string& owner, const Hold& hold) {
    return fmt::format(R"("owner", "{}", "token", {}, "holds", {})", owner, hold.token, hold.count);
  }

  // The model does not know the very moments of KEEPALIVE's renewals, so between its bounds it asks.
  bool has_ended(const std::string& key, const std::string& owner, Hold& hold) {
    std::erase_if(hold.renewals, [this](const Renewal& renewal) { return renewal.until < now(); });
    for (const Renewal& renewal : hold.renewals) {
      hold.surely_held_until = std::max(hold.surely_held_until, now());
      hold.surely_over_after =
          std::max(hold.surely_over_after, std::min(now() + renewal.lease_ms, renewal.until));
    }
    if (now() <= hold.surely_held_until) return false;
    if (server_->run("LOCK.INFO " + key).find(description(owner, hold)) == std::string::npos) return true;
    EXPECT_LE(now(), hold.surely_over_after) << "a lock outlived its lease";
    return false;
  }

  // The token of each, by channel.
  std::map<std::string, std::string> take_messages() {
    std::map<std::string, std::string> tokens;
    for (std::string text = subscriber_->next_reply(); text != kBlocked; text = subscriber_->next_reply()) {
      const auto words = split_at(text, R"([]", )");
      tokens.emplace(words.at(1), words.at(2));
    }
    return tokens;
  }

  // One pass is enough: a grant can only affect those who came later.
  void serve_line() {
    std::map<std::string, std::string> messages = take_messages();
    for (auto next = line_.begin(); next != line_.end();) {
      const Request& request = *next;
      const Verdict verdict = judge(request);
      if (verdict == Verdict::kWait) {
        ASSERT_TRUE(!request.channel.empty() || clients_[request.client]->session().blocked)
            << "too many holders, or overtaking";
        ++next;
        continue;
      }
      if (request.channel.empty()) {
        expect(verdict, request, clients_[request.client]->next_reply());
      } else if (request.has_subscriber) {
        expect(verdict, request, messages[request.channel]);
        messages.erase(request.channel);
      }
      if (verdict == Verdict::kGrant) count_hand_over(request);
      next = line_.erase(next);
    }
    ASSERT_THAT(messages, IsEmpty()) << "too many holders, or overtaking";
    for (const auto& [key, lock] : locks_)
      highest_earlier_token_ = std::max(highest_earlier_token_, lock.last_token);
  }

  void count_hand_over(const Request& request) {
    ++hand_overs[request.keys.size() > 1 ? "several keys" : fmt::format("one key{}", request.mode)];
    if (request.channel.empty()) return;
    ++hand_overs[request.has_subscriber ? "by message" : "passed over"];
  }

  void compare_with_server() {
    std::set<std::string> held_keys;
    for (const auto& [key, lock] : locks_) {
      const std::string info = server_->run("LOCK.INFO " + key);
      ASSERT_EQ(info == "nil", lock.holds.empty()) << info;
      if (lock.holds.empty()) continue;
      held_keys.insert(key);
      for (const auto& [owner, hold] : lock.holds) ASSERT_THAT(info, HasSubstr(description(owner, hold)));
      const auto words = split_at(info, R"([]", )");
      ASSERT_EQ(std::ranges::count(words, "holds"), std::ssize(lock.holds) + 1) << info;
      const auto waiters = std::ranges::count_if(
          line_, [&named = key](const Request& each) { return each.keys.contains(named); });
      ASSERT_THAT(info, HasSubstr(fmt::format(R"("waiters", {},)", waiters)));
    }
    const std::string page = server_->run("LOCK.LIST 0");
    const auto words = split_at(page, R"([]", )");
    ASSERT_EQ(std::set<std::string>(words.begin() + 1, words.end()), held_keys);
  }

  std::mt19937 random_;
  std::unique_ptr<TestEngine> server_;
  std::optional<Subscription<&Journal::flushed>> log_listener_;
  std::string log_;
  std::array<Client*, kClients> clients_{};
  Client* subscriber_ = nullptr;
  int channel_count_ = 0;
  std::map<std::string, ModelLock> locks_;
  std::list<Request> line_;  // For all keys, in the order of arrival.
  int64_t highest_earlier_token_ = 0;
};

TEST(LockSimulationTest, KeepsEveryPromise) {
  const char* asked = std::getenv("LOCK_SIMULATION_SEEDS");
  const int64_t seeds = asked != nullptr ? to_integer(asked).value() : 3;
  std::map<std::string, int> hand_overs;
  for (int seed = 0; seed < seeds; ++seed) {
    LockSimulation simulation(seed);
    for (int step = 0; step < 1000; ++step) {
      simulation.step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    for (const auto& [kind, count] : simulation.hand_overs) hand_overs[kind] += count;
  }
  EXPECT_THAT(hand_overs, testing::SizeIs(6));
  EXPECT_THAT(hand_overs, testing::Each(testing::Pair(testing::_, testing::Gt(seeds))));
}

}  // namespace
}  // namespace rk::test
