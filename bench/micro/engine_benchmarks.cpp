// The engine without sockets: parser, table, expiry and eviction, and how long the longest loop turn is.

#include <ctime>
#include <string>

#include <benchmark/benchmark.h>

#include "app/install.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "redkite/config/access.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr int64_t kDepth = 64;
constexpr int64_t kConnections = 50;

std::string key_for(uint64_t number) { return fmt::format("key:{:010}", number); }

double thread_cpu_ms() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// The real clock, but it can jump to a deadline.
struct SkippingClock final : Clock {
  int64_t unix_us() const override { return system_clock().unix_us() + skipped_ms * 1000; }
  int64_t thread_cpu_ns() const override { return system_clock().thread_cpu_ns(); }
  int64_t steady_ns() const override { return system_clock().steady_ns() + skipped_ms * 1'000'000; }
  int64_t coarse_tick() const override { return system_clock().coarse_tick(); }

  int64_t skipped_ms = 0;
};

struct Rig {
  Rig() { install_everything(engine); }

  // `words` is a command whose second word is to be each key.
  static Buffer requests(std::vector<std::string_view> words, int64_t count,
                         FunctionRef<uint64_t()> next_key) {
    Buffer bytes;
    for (int64_t i = 0; i < count; ++i) {
      const std::string key = key_for(next_key());
      words[1] = key;
      write_command(bytes, words);
    }
    return bytes;
  }

  void turn(std::string_view bytes = {}) {
    const double start_ms = thread_cpu_ms();
    engine.dispatcher.receive(session, bytes);
    engine.end_turn();
    session.output.clear();
    longest_turn_ms = std::max(longest_turn_ms, thread_cpu_ms() - start_ms);
  }

  // In turns as full as 50 connections with 64 commands each make them.
  void fill(int64_t count,
            const std::vector<std::string_view>& words = {"SET", "", "twenty-four bytes of it."}) {
    for (; count > 0; count -= kConnections * kDepth) {
      turn(requests(words, std::min(count, kConnections * kDepth), [this] { return filled++; }).view());
    }
  }

  Config config;
  SkippingClock clock;
  Engine engine{config, clock};
  Session session{engine};
  uint64_t filled = 0;
  double longest_turn_ms = 0;
};

void parse_requests(benchmark::State& state) {
  const Buffer bytes =
      Rig::requests({"SET", "", "twenty-four bytes of it."}, kDepth, [] { return random_below(1'000'000); });
  RequestParser parser;
  for ([[maybe_unused]] auto round : state) {
    parser.clear();
    ParseProgress progress;
    for (std::string_view rest = bytes.view(); !rest.empty();) {
      rest.remove_prefix(parser.parse(rest, {.max_bulk_bytes = INT32_MAX}, progress).size);
    }
  }
  state.SetItemsProcessed(state.iterations() * kDepth);
}
BENCHMARK(parse_requests);

void table_lookup(benchmark::State& state) {
  Rig rig;
  rig.fill(state.range(0));
  std::vector<std::string> keys(1 << 20);
  for (std::string& key : keys) key = key_for(random_below(rig.filled));
  size_t next = 0;
  for ([[maybe_unused]] auto round : state) {
    const std::string& key = keys[next++ % keys.size()];
    benchmark::DoNotOptimize(rig.engine.keyspace.find_stored(0, key));
  }
}
BENCHMARK(table_lookup)->Arg(10'000)->Arg(2'000'000);

void pipelined(benchmark::State& state, const std::vector<std::string_view>& words) {
  Rig rig;
  rig.fill(1'500'000);
  std::vector<Buffer> batches(8192);
  for (Buffer& batch : batches)
    batch = Rig::requests(words, kDepth, [&rig] { return random_below(rig.filled); });
  size_t next = 0;
  for ([[maybe_unused]] auto round : state) {
    rig.engine.dispatcher.receive(rig.session, batches[next++ % batches.size()].view());
    rig.session.output.release();
  }
  state.SetItemsProcessed(state.iterations() * kDepth);
}
BENCHMARK_CAPTURE(pipelined, get, {"GET", ""})->Iterations(200'000);
BENCHMARK_CAPTURE(pipelined, set, {"SET", "", "twenty-four other bytes."})->Iterations(200'000);
BENCHMARK_CAPTURE(pipelined, set_ex, {"SET", "", "twenty-four other bytes.", "EX", "100"})
    ->Iterations(200'000);
BENCHMARK_CAPTURE(pipelined, wrong_type_error, {"LLEN", ""})->Iterations(200'000);

void set_with_eviction(benchmark::State& state) {
  Rig rig;
  rig.fill(1'000'000);
  const std::string limit = std::to_string(memory::used_bytes());
  config_set(rig.config, std::vector<std::string_view>{"maxmemory", limit, "maxmemory-policy", "allkeys-lru"},
             true);
  for ([[maybe_unused]] auto round : state) {
    state.PauseTiming();
    const Buffer bytes = Rig::requests({"SET", "", "twenty-four bytes of it."}, kConnections * kDepth,
                                       [&rig] { return rig.filled++; });
    state.ResumeTiming();
    rig.turn(bytes.view());
  }
  state.SetItemsProcessed(state.iterations() * kConnections * kDepth);
}
BENCHMARK(set_with_eviction)->Iterations(500);

void longest_turn(benchmark::State& state, void (*scenario)(Rig&)) {
  Rig rig;
  for ([[maybe_unused]] auto round : state) scenario(rig);
  state.counters["longest_turn_ms"] = rig.longest_turn_ms;
}

// Until the memory is back with the kernel.
void settle(Rig& rig) {
  rig.longest_turn_ms = 0;
  do {
    rig.turn();
  } while (rig.engine.scheduler.next_due_ns() <= rig.clock.steady_ns());
}

void grow_to_20m_keys(Rig& rig) { rig.fill(20'000'000); }

void expire_1m_keys_at_once(Rig& rig) {
  const std::string deadline = std::to_string(rig.engine.now() + 60'000);
  rig.fill(1'000'000, {"SET", "", "twenty-four bytes of it.", "PXAT", deadline});
  rig.clock.skipped_ms = 61'000;
  settle(rig);
  if (rig.engine.keyspace.key_count(0) != 0) std::abort();
}

void flush_5m_keys_async(Rig& rig) {
  rig.fill(5'000'000);
  rig.longest_turn_ms = 0;
  rig.turn("FLUSHALL ASYNC\r\n");
  const double flush_ms = rig.longest_turn_ms;
  settle(rig);
  rig.longest_turn_ms = std::max(rig.longest_turn_ms, flush_ms);
  if (garbage::pending_objects() != 0) std::abort();
}

BENCHMARK_CAPTURE(longest_turn, grow_to_20m_keys, grow_to_20m_keys)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(longest_turn, expire_1m_keys_at_once, expire_1m_keys_at_once)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(longest_turn, flush_5m_keys_async, flush_5m_keys_async)
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace rk
