// The input is an RDB file, or else a payload for RESTORE without its seal. Whatever is accepted must be fit
// to use.

#include "features/persistence/load/rdb_load.hpp"
#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"
#include "redkite/rdb/file_reader.hpp"
#include "redkite/rdb/payload.hpp"

namespace rk::test {
namespace {

const std::map<std::string, std::vector<std::string>> kUsesByType = {
    {"+string", {"APPEND k x", "GET k"}},
    {"+list", {"LRANGE k 0 -1", "LINSERT k BEFORE a b", "LREM k 0 a", "RPOP k 3"}},
    {"+set", {"SMEMBERS k", "SADD k 1 a", "SPOP k 3"}},
    {"+hash", {"HGETALL k", "HTTL k FIELDS 1 a", "HSET k a 1", "HRANDFIELD k 3", "HDEL k a"}},
    {"+zset",
     {"ZRANGE k 0 -1 WITHSCORES", "ZADD k 1 a", "ZRANK k a", "ZREMRANGEBYSCORE k 0 2", "ZPOPMAX k 3"}},
    {"+vectorset",
     {"VSIM k ELE a EF 1 COUNT 1 FILTER .n>0", "VEMB k a", "VLINKS k a WITHSCORES", "VREM k b",
      "VADD k VALUES 2 1 1 a M 4", "VADD k VALUES 2 1 0 z M 4", "VRANGE k - +", "COPY k clone"}},
    {"+stream",
     {"XINFO STREAM k FULL", "XREVRANGE k + -", "XREADGROUP GROUP g c STREAMS k >", "XAUTOCLAIM k g d 0 0",
      "XPENDING k g", "XADD k IDMP p i * a 1", "XTRIM k MAXLEN 1 ACKED", "XINFO GROUPS k"}},
    {"+array",
     {"ARSCAN k 18446744073709551614 0", "ARLASTITEMS k 9", "ARINSERT k a", "ARRING k 3 b", "ARDEL k 1"}},
};

void require_round_trip(TestEngine& engine) {
  const std::string quoted = engine.run("DUMP k");
  if (quoted == "nil") return;
  require(engine.run_words({"RESTORE", "copy", "0", quoted.substr(1, quoted.size() - 2), "REPLACE"}) == "+OK",
          "our own dump can be restored");
}

void restore(TestEngine& engine, std::string_view records) {
  // A checksum of zero is not verified.
  const std::string payload =
      std::string(records) + static_cast<char>(rdb::kPlainVersion) + std::string(9, '\0');
  static_cast<void>(rdb::restore_functions(payload));
  engine.run_words({"RESTORE", "k", "0", payload});
  const auto uses = kUsesByType.find(engine.run("TYPE k"));
  if (uses == kUsesByType.end()) return;
  require_round_trip(engine);
  for (const std::string& line : uses->second) engine.run(line);
  require_round_trip(engine);
}

// Never installed, since that would run the file's Lua.
void load(TestEngine& engine, std::string_view file) {
  try {
    RdbLoad load(engine.engine, RdbUse::kDumpFile, file.size());
    load.feed(file.substr(0, file.size() / 5));
    load.feed(file.substr(file.size() / 5));
    load.end_input();
  } catch (const rdb::FormatError&) {
    return;
  }
}

}  // namespace

void fuzz(std::string_view input) {
  rdb::starts_like_rdb(input) ? load(emptied_engine(), input) : restore(emptied_engine(), input);
}

}  // namespace rk::test
