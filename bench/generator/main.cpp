// redkite-load prepares its requests once, then plays rounds as its standard input directs:
//   connect tcp|tls|unix PORT|PATH   answers `ready`
//   run SECONDS                      answers `done` and name=value pairs; SIGUSR1 ends the round early
// Either may answer `failed` and the cause. An error reply from the server is such a failure.

#include <csignal>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "round.hpp"

namespace rk::bench {
namespace {

std::atomic<bool> stop_requested;

class Console {
 public:
  Console(const Plan& plan, Crowd crowd) : requests_(plan), crowd_(std::move(crowd)) {
    const bool has_lone_commands = requests_.jobs().back().end_step == requests_.jobs().size();
    if (crowd_.window != 0 && !(requests_.repeats() && has_lone_commands))
      throw std::invalid_argument("--slide needs units of one command, in a plan that repeats");
  }

  void serve() {
    for (std::string verb; std::cin >> verb;) {
      std::string answer;
      try {
        answer = verb == "connect" ? connect() : run();
      } catch (const std::exception& failure) {
        round_.reset();
        answer = fmt::format("failed {}", failure.what());
      }
      std::cout << answer << '\n' << std::flush;
    }
  }

 private:
  std::string connect() {
    std::cin >> address_.transport >> std::quoted(address_.place);
    round_.reset();
    round_ = std::make_unique<Round>(requests_, crowd_, address_);
    stop_requested = false;
    return "ready";
  }

  std::string run() {
    double seconds = 0;
    std::cin >> seconds;
    if (!round_) throw std::runtime_error("connect first");
    size_t& jobs_done = jobs_done_[address_.place];
    const Outcome outcome = round_->run(jobs_done, seconds, stop_requested);
    jobs_done += outcome.jobs;
    return fmt::format("done units={} commands={} seconds={} p99_us={} slowest_us={} reply_bytes={} nulls={}",
                       outcome.units, outcome.commands, outcome.seconds, outcome.p99_us, outcome.slowest_us,
                       outcome.replies.bytes, outcome.replies.nulls);
  }

  Requests requests_;
  Crowd crowd_;
  Address address_;
  std::unique_ptr<Round> round_;
  std::map<std::string, size_t> jobs_done_;  // Each server goes on where its last round ended.
};

}  // namespace
}  // namespace rk::bench

int main(int argc, char** argv) {
  using namespace rk::bench;
  Plan plan;
  Crowd crowd{.greeting = "PING", .channel = "news"};
  const std::map<std::string, Order> orders{
      {"random", Order::kRandom}, {"sorted", Order::kSorted}, {"shuffled", Order::kShuffled}};

  CLI::App app("The load generator behind `make bench`.");
  app.add_option("--unit", plan.units, "A weight, and a template as in requests.hpp")->required();
  app.add_option("--variable", plan.variables, "A letter, and how many values it takes");
  app.add_option("--order", plan.order)->transform(CLI::CheckedTransformer(orders));
  app.add_flag("--loop", plan.loop, "Start a sorted or shuffled sweep again at its end");
  app.add_option("--depth", plan.depth, "Commands in flight on a connection")->check(CLI::PositiveNumber);
  app.add_option("--pool", plan.pool_commands, "Random commands to prepare")->check(CLI::PositiveNumber);
  app.add_option("--connections", crowd.connections)->check(CLI::PositiveNumber);
  app.add_option("--greeting", crowd.greeting, "Each connection's first command");
  app.add_option("--subscribers", crowd.subscribers, "Further connections that subscribe to `news`");
  app.add_flag("--retry", crowd.retry, "After a null reply, wait for a message and send again");
  app.add_flag("--reconnect", crowd.reconnect, "Open a connection for each job");
  app.add_flag("--forgive-oom", crowd.forgive_oom, "Do not fail on OOM replies");
  bool slides = false;
  app.add_flag("--slide", slides, "Send a command for each reply, not a batch for a batch");
  CLI11_PARSE(app, argc, argv);
  if (slides) crowd.window = std::exchange(plan.depth, 1);

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGUSR1, [](int) { stop_requested = true; });
  Console(plan, crowd).serve();
}
