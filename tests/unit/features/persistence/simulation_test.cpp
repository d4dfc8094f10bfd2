// A full cache of every type, under snapshots, syncs, flushes and slow disks, replicas and readers.

#include <unistd.h>

#include "features/persistence/disk.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/random.hpp"
#include "unit/features/persistence/slow_target.hpp"
#include "unit/features/persistence/values.hpp"

namespace rk::test {
namespace {

constexpr size_t kLimitBytes = 24 * kMb;
constexpr size_t kLargestValueBytes = kMb;
constexpr size_t kReaders = 12;
// The bounds that docs/memory.md states. Eviction may lag by a thirty-second of the limit and two writes, and
// a snapshot has its allowance.
constexpr size_t kMostOverLimitBytes = kLimitBytes / 32 + 2 * kLargestValueBytes + 8 * kMb;
// Spare buffers, what is on its way to a disk or replica, and a value for each client.
constexpr size_t kMostBufferBytes = 16 * kMb + 8 * kMb + (kReaders + 1) * kLargestValueBytes;

struct Scenario {
  unsigned seed;
  bool has_everything;  // Redis 8's types too, and compression.
};

class PressureSimulation : public ::testing::TestWithParam<Scenario>, public StartedEngine {
 protected:
  PressureSimulation() : StartedEngine("--rdbcompression no --repl-backlog-size 64kb") {
    stop_recording();
    collect_garbage();
    Buffer::drop_spares();
    seed_random(GetParam().seed);
    if (GetParam().has_everything) use_everything();
    engine.feature<Disk>().write = [](int fd, std::string_view bytes) {
      usleep(bytes.size() / 100);  // 100 MB a second.
      return ::write(fd, bytes.data(), bytes.size());
    };
    for (Client*& reader : readers) reader = &connect();
    limit_bytes = memory::data_bytes() + kLimitBytes;
    run(fmt::format("CONFIG SET maxmemory {} maxmemory-policy allkeys-lru", limit_bytes));
  }

  void use_everything() {
    EXPECT_EQ(run("CONFIG SET compression yes"), "+OK");
    types.insert(types.end(), RandomValues::kRedis8Types.begin(), RandomValues::kRedis8Types.end());
  }

  size_t below(size_t bound) { return random() % bound; }
  std::string key_of(std::string_view type) { return fmt::format("{}{}", type, below(150)); }

  void write(const std::vector<std::string>& words) {
    std::string reply = writer.run_words(words);
    for (; reply == kBlocked; reply = writer.next_reply()) {
      pass_time();
      ASSERT_NO_FATAL_FAILURE(check());
    }
    // Only a RENAME of an absent key and the second making of a sketch may fail.
    if (reply.starts_with('-')) {
      ASSERT_THAT(reply, ::testing::AnyOf(HasSubstr("no such key"), HasSubstr("already exists")));
    }
  }

  void write_something() {
    const std::string type = types[below(types.size())];
    const std::string key = key_of(type);
    const size_t kind = below(100);
    if (kind < 60) {
      write({"UNLINK", key});
      const size_t bytes = below(20) == 0 ? kLargestValueBytes * 3 / 4 : 100 + below(150'000);
      write(values.command(type, key, bytes, 400 + below(3000)));
    } else if (kind < 80) {
      write(values.command(type, key, 500, 500));
    } else if (kind < 92) {
      write({"PEXPIRE", key, std::to_string(1 + below(5000))});
    } else if (kind < 96) {
      write({"RENAME", key, key_of(type)});
    } else {
      write({"SELECT", std::to_string(below(2))});
    }
  }

  void cause_upheaval() {
    const size_t kind = below(20);
    if (kind < 1) {
      write({"FLUSHDB", "ASYNC"});
    } else if (kind < 6) {
      run("BGSAVE");
    } else if (kind < 10 && replica == nullptr) {
      replica = &connect();
      replica->run("REPLCONF capa eof");
      engine.dispatcher.receive(replica->session(), "PSYNC ? -1\r\n");
    } else if (kind < 12 && replica != nullptr) {
      replica->disconnect();
      replica->session().state.clear();  // A real link would now destroy the session.
      replica->session().output.release();
      replica = nullptr;
    } else if (target == nullptr) {
      target = std::make_unique<SlowTarget>(engine, RdbUse::kDumpFile);
      engine.feature<Snapshots>().request(*target);
    }
  }

  // A reader gets its last reply only now.
  void read_slowly() {
    Client& reader = *readers[below(kReaders)];
    reader.drop_output(SIZE_MAX);
    const std::string request = below(2) == 0 ? "GET " + key_of("string") : "HGETALL " + key_of("hash");
    engine.dispatcher.receive(reader.session(), request + "\r\n");
  }

  void pass_time() {
    if (target != nullptr && below(6) == 0) target->full = false;
    if (replica != nullptr) replica->drop_output(40'000);
    advance(1);
    if (target != nullptr && target->finished) check_snapshot();
  }

  void check_snapshot() {
    EXPECT_THAT(target->content_in_bytes(kMb), ::testing::ContainerEq(target->content_at_start));
    target.reset();
    collect_garbage();
    ++checked_snapshots;
  }

  // Counted key by key, so that a fault in the server's own accounts cannot hide itself.
  size_t bytes_in_keys() {
    size_t bytes = 0;
    for (int db = 0; db < 2; ++db) {
      engine.keyspace.for_each(db, [&bytes](const Entry& entry) {
        bytes += entry.total_size() + (entry.boxed() ? entry.box()->memory_bytes() : 0);
      });
    }
    return bytes;
  }

  void check() {
    const size_t tests_own_bytes = target != nullptr ? target->not_the_servers.get() : 0;
    const size_t buffer_bytes = memory::transient_bytes(memory::Transient::kBuffers);
    ASSERT_LE(memory::used_bytes() - buffer_bytes, limit_bytes + kMostOverLimitBytes);
    // A snapshot may spend its allowance on encoded bytes, which are buffers.
    ASSERT_LE(memory::used_bytes() - tests_own_bytes,
              limit_bytes + kMostOverLimitBytes + kMostBufferBytes + replica_bytes());
    const uint64_t evictions = engine.keyspace.stats.evicted_keys;
    // The rest is tables, rounded sizes, and the last key to go.
    if (evictions != evictions_seen) {
      ASSERT_GE(bytes_in_keys(), kLimitBytes * 85 / 100);
    }
    evictions_seen = evictions;
  }

  // What counts toward its output limit, the 8 MB by which its snapshot may run ahead, and its output.
  size_t replica_bytes() {
    return replica != nullptr ? replica->session().output_queued_elsewhere + 10 * kMb : 0;
  }

  const ScratchFolder folder;
  std::mt19937 random{GetParam().seed};
  RandomValues values{GetParam().seed, GetParam().has_everything};
  std::vector<std::string> types{RandomValues::kTypes.begin(), RandomValues::kTypes.end()};
  size_t limit_bytes = 0;
  Client& writer = connect();
  std::array<Client*, kReaders> readers{};
  Client* replica = nullptr;
  std::unique_ptr<SlowTarget> target;
  uint64_t evictions_seen = 0;
  int checked_snapshots = 0;
};

TEST_P(PressureSimulation, EvictsOnlyWhatWritesNeedAndStaysWithinItsBound) {
  for (int round = 0; round < 1500 || target != nullptr; ++round) {
    ASSERT_NO_FATAL_FAILURE(write_something());
    ASSERT_NO_FATAL_FAILURE(check());
    if (below(4) == 0) read_slowly();
    if (round < 1500 && below(50) == 0) cause_upheaval();
    pass_time();
    ASSERT_NO_FATAL_FAILURE(check());
  }
  EXPECT_GT(evictions_seen, 0U);
  EXPECT_GT(checked_snapshots, 0);
  EXPECT_EQ(info_number("compressed_values") > 0, GetParam().has_everything);
}

INSTANTIATE_TEST_SUITE_P(Seeds, PressureSimulation,
                         ::testing::Values(Scenario{0, false}, Scenario{1, false}, Scenario{2, false},
                                           Scenario{3, false}, Scenario{4, true}, Scenario{5, true}));

}  // namespace
}  // namespace rk::test
