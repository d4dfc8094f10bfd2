// Tests as conversations with a whole engine, in process, with a fake clock and no sleeps.
//
// Replies read as compact text: +OK, -ERR ..., 42, "bytes", nil, [1, "a"], and in RESP3 also {"k": 1}, ~[..],
// >[..], ,1.5 and #t. A client that has no reply yet gives kBlocked.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk::test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

inline const std::string kBlocked = "(no reply)";

class FakeClock final : public Clock {
 public:
  static constexpr UnixMs kStart = 1'800'000'000'000;

  int64_t unix_us() const override { return (kStart + step_ms) * 1000 + elapsed_ns / 1000; }
  int64_t steady_ns() const override { return elapsed_ns += ns_per_reading; }
  int64_t thread_cpu_ns() const override { return elapsed_ns; }
  int64_t coarse_tick() const override { return elapsed_ns; }

  mutable int64_t elapsed_ns = 0;
  // Makes work that watches the clock run out of time, after a known number of looks.
  int64_t ns_per_reading = 0;
  int64_t step_ms = 0;  // How far the time of day has been set forward.
};

class TestEngine;

class Client final : private Link {
 public:
  explicit Client(TestEngine& engine);

  // Sends one command, ends the turn, and takes the next reply. A line is quoted as in redis-cli.
  std::string run(std::string_view line);
  std::string run_words(const std::vector<std::string>& words);
  std::string next_reply();
  // Takes up to this many bytes of output, as a socket would.
  void drop_output(size_t most_bytes) {
    session_.output.consume(std::min(most_bytes, session_.output.size()));
  }
  void disconnect() { session_.close(); }
  Session& session() { return session_; }

 private:
  void wake() override {}

  TestEngine& engine_;
  Session session_;
};

class TestEngine {
 public:
  // Settings as on the command line, such as "--maxmemory 1mb". Hooks::start is not called.
  explicit TestEngine(std::string_view settings = "", void (*install_extra)(Engine&) = nullptr);

  Client& connect() { return clients_.emplace_back(*this); }
  std::string run(std::string_view line) { return clients_.front().run(line); }
  std::string run_words(const std::vector<std::string>& words) { return clients_.front().run_words(words); }
  // Moves the clock, stopping for each timer on the way.
  void advance(int64_t ms);
  void end_turn();

  // Each gives what has happened since its last call: "set key"; and "SET key value", less SELECT 0.
  std::vector<std::string> events() { return std::exchange(events_, {}); }
  std::vector<std::string> replicated();
  // For tests of memory, since what those two keep counts as the server's data.
  void stop_recording() {
    on_event_.stop();
    on_journal_.stop();
  }

  FakeClock clock;
  std::unique_ptr<Config> config;
  Engine engine;

 private:
  std::vector<std::string> events_;
  std::string journal_;
  Subscription<&Keyspace::Signals::notified> on_event_;
  Subscription<&Journal::flushed> on_journal_;
  std::deque<Client> clients_;
};

class Conversation : public ::testing::Test, public TestEngine {
 protected:
  using TestEngine::TestEngine;
};

}  // namespace rk::test
