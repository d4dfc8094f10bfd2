#include "unit/features/persistence/support.hpp"

#include <charconv>
#include <fstream>
#include <set>

#include <fmt/ranges.h>
#include <unistd.h>

#include "features/persistence/disk.hpp"
#include "features/persistence/durability.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/keyspace/digest.hpp"
#include "redkite/rdb/payload.hpp"
#include "types/hash/hash.hpp"
#include "types/set/set.hpp"

namespace rk::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEdits[] = {
    "SET s#3000 v#1000",
    "SET s#3000 v#1000 PX 1#99",
    "APPEND s#3000 #1000",
    "SETRANGE s#3000 #400 x",
    "INCRBYFLOAT n#9 0.#99",
    "DEL s#3000",
    "PEXPIRE s#3000 1#99",
    "PERSIST s#3000",
    "RENAME s#3000 s#3000",
    "COPY s#3000 s#3000 DB #3 REPLACE",
    "MOVE s#3000 #3",
    "SELECT #2",
    "HSET hash#2 f#6000 v#1000",
    "HDEL hash#2 f#6000",
    "HPEXPIRE hash#2 1#99 FIELDS 1 f#6000",
    "HSETEX hash#2 PX 1#99 FIELDS 1 f#9 v",
    "SADD set#2 m#6000",
    "SREM set#2 m#6000",
    "SPOP set#2 #4",
    "ZADD zset#2 #1000 m#6000",
    "ZPOPMIN zset#2 #4",
    "RPUSH list#2 e#1000",
    "LPOP list#2 #40",
    "LSET list#2 #4000 changed",
    "LMOVE list#2 list#2 LEFT RIGHT",
    "XADD stream#2 * f v#1000 g#2 -#9000",
    "XDEL stream#2 1-#6000",
    "XTRIM stream#2 MINID 1-#500",
    "XREADGROUP GROUP g c#3 COUNT 1#3 STREAMS stream0 >",
    "XACK stream0 g 1-#40",
};

constexpr std::string_view kUpheavals[] = {
    "FLUSHDB ASYNC",         "FLUSHALL",
    "SWAPDB #3 #3",          "RENAME zset0 zset1",
    "RENAME hash0 hash1",    "RENAME list0 set1",
    "UNLINK set0",           "MOVE stream0 #3",
    "COPY zset0 zset1",      "SET list0 small",
    "PEXPIRE hash0 1",       "MOVE list0 1",
    "SUNIONSTORE set1 set0", "ZREMRANGEBYRANK zset0 10 2000",
};

// A table's order is not part of its content.
template <class T>
std::string sorted_members(const Entry& entry) {
  std::set<std::string> members;
  View<T>(&entry)->for_each([&](const Element& member) {
    members.insert(std::string(member.name) + '=' + std::string(member.value) + '@' +
                   std::to_string(member.deadline));
  });
  return fmt::format("{}", fmt::join(members, " "));
}

}  // namespace

ScratchFolder::ScratchFolder(const Files& files) : previous_(fs::current_path()) {
  std::string name = fs::temp_directory_path() / "redkite-XXXXXX";
  path_ = mkdtemp(name.data());
  fs::current_path(path_);
  for (const auto& [path, bytes] : files) {
    fs::create_directories(fs::absolute(path).parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }
}

ScratchFolder::~ScratchFolder() {
  fs::current_path(previous_);
  fs::remove_all(path_);
}

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

StartedEngine::StartedEngine(const std::string& settings)
    : TestEngine("--enable-debug-command yes --save '' " + settings) {
  engine.feature<Disk>().honours_claims = false;
}

StartedEngine& StartedEngine::start() {
  engine.hooks.start();
  while (engine.feature<Durability>().loading) end_turn();
  return *this;
}

void StartedEngine::await(const std::string& info_line) {
  Client& watcher = connect();
  for (int round = 0; watcher.run("INFO persistence").find(info_line) == std::string::npos; ++round) {
    ASSERT_LT(round, 20000) << info_line;
    advance(2);
    usleep(500);
  }
}

size_t StartedEngine::info_number(const std::string& name) {
  const std::string info = run("INFO");
  return std::stoul(info.substr(info.find('\n' + name + ':') + name.size() + 2));
}

// Its payload, but for the types whose payloads have their members in any order.
static std::string value_of(const Keyspace& keyspace, const Entry& entry) {
  if (entry.type() == Type::kHash) return sorted_members<Hash>(entry);
  if (entry.type() == Type::kSet) return sorted_members<Set>(entry);
  if (keyspace.types.of(entry).name != "vectorset")
    return rdb::dump_value(keyspace.types.formats(), entry, false);
  Digest digest;
  keyspace.types.of(entry).digest(digest, entry);
  return digest.hex();
}

std::map<std::string, std::string> content_of(Engine& engine) {
  std::map<std::string, std::string> content;
  for (int db = 0; db < engine.keyspace.database_count(); ++db) {
    engine.keyspace.for_each(db, [&](const Entry& stored) {
      const PlainEntry plain(stored);
      const Entry& entry = *plain;
      const std::string value = value_of(engine.keyspace, entry);
      content[fmt::format("{} {}", db, entry.key())] = fmt::format(
          "{} {} {:x}", engine.keyspace.types.of(entry).name, entry.deadline(), stable_hash_of(value));
    });
  }
  return content;
}

std::string RandomCommands::expand(std::string_view pattern) {
  std::string line;
  for (const char* at = pattern.begin(); at != pattern.end();) {
    if (*at != '#') {
      line += *at++;
      continue;
    }
    unsigned bound = 0;
    at = std::from_chars(at + 1, pattern.end(), bound).ptr;
    line += std::to_string(below(bound));
  }
  return line;
}

void RandomCommands::fill(TestEngine& engine) {
  seed_random(random_());
  for (const auto& [command, element] : std::map<std::string, std::string>{{"MSET", " s{0} v{0}"},
                                                                           {"HSET hash0", " f{0} v{0}"},
                                                                           {"SADD set0", " m{0}"},
                                                                           {"ZADD zset0", " {0} m{0}"},
                                                                           {"RPUSH list0", " element{0}"}}) {
    std::string line = command;
    for (int i = 0; i < 4000; ++i) line += fmt::format(fmt::runtime(element), i);
    engine.run(line);
  }
  for (int i = 1; i <= 1000; ++i) engine.run(fmt::format("XADD stream0 1-{0} field value-number-{0}", i));
  engine.run("XGROUP CREATE stream0 g 0");
  // Enough bytes that a snapshot takes many slices.
  for (int i = 0; i < 100; ++i) engine.run(fmt::format("SETRANGE wide{} 20000 x", i));
}

void RandomCommands::run_one(TestEngine& engine) {
  const auto edit = [&] { engine.run(expand(kEdits[below(std::size(kEdits))])); };
  const unsigned kind = below(1000);
  if (kind < 8) {
    engine.run(expand(kUpheavals[below(std::size(kUpheavals))]));
  } else if (kind < 12) {
    std::string line = "MSET";
    for (int i = 0; i < 1000; ++i) line += expand(" new#1000000 v");
    engine.run(line);
  } else if (kind < 30) {
    engine.config->maxmemory_policy.parse("allkeys-random");
    engine.config->maxmemory_policy.apply();
    for (int i = 0; i < 10; ++i) engine.engine.upkeep().evictor().evict_one(5);
  } else if (kind < 80) {
    engine.clock.elapsed_ns += below(30) * 1'000'000;
  } else if (kind < 130) {
    engine.run("MULTI");
    for (unsigned left = below(4); left > 0; --left) edit();
    engine.run("EXEC");
  } else {
    edit();
  }
}

}  // namespace rk::test
