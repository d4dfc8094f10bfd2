// Random clients work on a few locks, while a model checks every reply. LOCK_SIMULATION_SEEDS runs more
// seeds.

#include <cstdlib>
#include <list>
#include <random>

#include "conversation/conversation.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::test {
namespace {

constexpr int kClients = 8;
constexpr int kOwners = 6;
constexpr int kKeys = 2;

struct Request {
  int client;
  std::string owner;
  int64_t lease_ms;
  bool reentrant;
  int64_t keepalive_ms;
  UnixMs gives_up_at;
};

struct Renewal {
  int client;
  int64_t lease_ms;
  UnixMs until;
};

// What the clients have been promised about one key.
struct Model {
  void end() { holds = 0, renewals.clear(); }

  std::string key;
  std::string owner;
  int64_t token = 0;
  int64_t holds = 0;
  UnixMs surely_held_until = 0;
  UnixMs surely_over_after = 0;
  std::vector<Renewal> renewals;
  std::list<Request> line;
};

class LockSimulation {
 public:
  explicit LockSimulation(int seed) : random_(seed) {
    for (int i = 0; i < kKeys; ++i) models_[i].key = "lock" + std::to_string(i);
    start(0);
  }

  void step() {
    Model& model = models_[below(kKeys)];
    const int action = below(100);
    if (action < 35) acquire(model);
    if (action >= 35 && action < 55) release(model);
    if (action >= 55 && action < 62) extend(model);
    if (action >= 62 && action < 88) pass_time(below(40));
    if (action >= 88 && action < 91) force(model);
    if (action >= 91 && action < 96) disconnect(below(kClients));
    if (action >= 96 && action < 99) squeeze_memory();
    if (action == 99) restart();
    collect_replies();
  }

  int hand_overs = 0;

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  UnixMs now() const { return server_->clock.unix_us() / 1000; }
  std::string some_owner(const Model& model) {
    return model.holds > 0 && below(2) == 0 ? model.owner : "owner" + std::to_string(below(kOwners));
  }

  void start(int64_t elapsed_ns) {
    log_listener_.reset();
    server_ = std::make_unique<TestEngine>("--maxmemory-policy allkeys-random");
    server_->clock.elapsed_ns = elapsed_ns;
    Engine& engine = server_->engine;
    Session replay(engine);
    replay.replays = true;
    engine.upkeep().suspend();
    engine.dispatcher.receive(replay, log_);
    engine.upkeep().resume();
    EXPECT_EQ(replay.last_replay_error, "");
    log_listener_.emplace(engine.journal.flushed, [this](std::string_view bytes) { log_ += bytes; });
    for (Client*& client : clients_) client = &server_->connect();
  }

  // The clock does not move, so only the log can make the next token larger.
  void restart() {
    for (Model& model : models_) model.line.clear(), model.renewals.clear();
    start(server_->clock.elapsed_ns);
  }

  void acquire(Model& model) {
    const int client = below(kClients);
    if (clients_[client]->session().blocked) return;
    const int wait_ms = below(4) == 0 ? -1 : below(3) * 60;
    const Request request{
        client,        "owner" + std::to_string(below(kOwners)), 20 + below(100),
        below(3) == 0, below(3) == 0 ? 1 + below(400) : 0,       wait_ms > 0 ? now() + wait_ms : kNever};
    std::string line = fmt::format("LOCK.ACQUIRE {} {} {}", model.key, request.owner, request.lease_ms);
    if (wait_ms >= 0) line += fmt::format(" WAIT {}", wait_ms);
    if (request.reentrant) line += " REENTRANT";
    if (request.keepalive_ms > 0) line += fmt::format(" KEEPALIVE {}", request.keepalive_ms);
    const std::string reply = clients_[client]->run(line);
    if (model.holds > 0 ? model.owner == request.owner : model.line.empty())
      return granted(model, request, reply);
    ASSERT_EQ(reply, wait_ms >= 0 ? kBlocked : "nil") << "two holders, or a waiter overtaken";
    if (wait_ms >= 0) model.line.push_back(request);
  }

  void granted(Model& model, const Request& request, const std::string& reply) {
    const int64_t token = to_integer(reply).value_or(0);
    if (model.holds > 0) {
      ASSERT_EQ(token, model.token) << reply;
      model.holds += request.reentrant ? 1 : 0;
    } else {
      ASSERT_GT(token, model.token) << "a waiter left blocked, or a token that did not rise: " << reply;
      ASSERT_GT(token, highest_settled_token_);
      model.owner = request.owner;
      model.token = token;
      model.holds = 1;
      model.surely_held_until = model.surely_over_after = 0;
    }
    lengthen(model, now() + request.lease_ms);
    if (request.keepalive_ms == 0) return;
    const Renewal asked{request.client, request.lease_ms, now() + request.keepalive_ms};
    const auto old = std::ranges::find(model.renewals, asked.client, &Renewal::client);
    if (old == model.renewals.end()) return model.renewals.push_back(asked);
    if (old->until < asked.until) *old = asked;
  }

  static void lengthen(Model& model, UnixMs deadline) {
    model.surely_held_until = std::max(model.surely_held_until, deadline);
    model.surely_over_after = std::max(model.surely_over_after, deadline);
  }

  void release(Model& model) {
    const std::string owner = some_owner(model);
    const bool stale = below(8) == 0;
    const bool holds = model.holds > 0 && owner == model.owner && !stale;
    const std::string line =
        fmt::format("LOCK.RELEASE {} {} TOKEN {}", model.key, owner, model.token - (stale ? 1 : 0));
    ASSERT_EQ(server_->run(line), holds ? std::to_string(--model.holds) : "nil");
    if (model.holds == 0) model.end();
  }

  void extend(Model& model) {
    const std::string owner = some_owner(model);
    const int lease_ms = 1 + below(150);
    const bool holds = model.holds > 0 && owner == model.owner;
    ASSERT_EQ(server_->run(fmt::format("LOCK.EXTEND {} {} {}", model.key, owner, lease_ms)),
              holds ? "1" : "0");
    if (holds) lengthen(model, now() + lease_ms);
  }

  void force(Model& model) {
    server_->run("DEL " + model.key);
    model.end();
  }

  void disconnect(int client) {
    std::exchange(clients_[client], &server_->connect())->disconnect();
    for (Model& model : models_) {
      std::erase_if(model.line, [client](const Request& request) { return request.client == client; });
      std::erase_if(model.renewals, [client](const Renewal& renewal) { return renewal.client == client; });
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
      for (Model& model : models_) {
        std::erase_if(model.renewals, [this](const Renewal& renewal) { return renewal.until < now(); });
        for (const Renewal& renewal : model.renewals) {
          model.surely_held_until = std::max(model.surely_held_until, now());
          model.surely_over_after =
              std::max(model.surely_over_after, std::min(now() + renewal.lease_ms, renewal.until));
        }
      }
      collect_replies();
    }
  }

  void collect_replies() {
    for (Model& model : models_) {
      std::erase_if(model.line, [this](const Request& request) {
        Client& client = *clients_[request.client];
        const bool timed_out =
            now() >= request.gives_up_at && client.session().output.view().starts_with("$-1");
        if (timed_out) client.next_reply();
        return timed_out;
      });
      if (model.holds > 0 &&
          server_->run("HGET " + model.key + " token") != fmt::format("\"{}\"", model.token)) {
        ASSERT_GT(now(), model.surely_held_until) << "a lock ended early";
        model.end();
      }
      ASSERT_TRUE(model.holds == 0 || now() <= model.surely_over_after) << "a lock outlived its lease";
      serve_line(model);
    }
    for (const Model& model : models_) highest_settled_token_ = std::max(highest_settled_token_, model.token);
  }

  void serve_line(Model& model) {
    hand_overs += model.holds == 0 && !model.line.empty() ? 1 : 0;
    std::erase_if(model.line, [&](const Request& request) {
      const std::string reply = clients_[request.client]->next_reply();
      if (model.holds == 0 || model.owner == request.owner) return granted(model, request, reply), true;
      EXPECT_EQ(reply, kBlocked) << "two holders, or a waiter overtaken";
      EXPECT_LT(now(), request.gives_up_at) << "a timeout was missed";
      return false;
    });
  }

  std::mt19937 random_;
  std::unique_ptr<TestEngine> server_;
  std::optional<Subscription<&Journal::flushed>> log_listener_;
  std::string log_;
  std::array<Client*, kClients> clients_{};
  std::array<Model, kKeys> models_;
  int64_t highest_settled_token_ = 0;
};

TEST(LockSimulationTest, KeepsEveryPromise) {
  const char* asked = std::getenv("LOCK_SIMULATION_SEEDS");
  const int64_t seeds = asked != nullptr ? to_integer(asked).value() : 10;
  for (int seed = 0; seed < seeds; ++seed) {
    LockSimulation simulation(seed);
    for (int step = 0; step < 1000; ++step) {
      simulation.step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
    EXPECT_GT(simulation.hand_overs, 20);
  }
}

}  // namespace
}  // namespace rk::test
