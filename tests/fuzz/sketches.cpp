// The input is tried as a string, since HyperLogLogs and the Bloom filters of 0.1.0 live in those; as the
// header of a LOADCHUNK; and as the payload of a RESTORE. Whatever is accepted must then work.

#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"
#include "redkite/rdb/value_format.hpp"

namespace rk::test {
namespace {

void use_whatever_is_there(TestEngine& engine) {
  for (const char* line :
       {"BF.INFO k", "BF.MEXISTS k a b", "BF.SCANDUMP k 1", "CF.COUNT k a", "CF.DEL k a", "CF.SCANDUMP k 1",
        "CMS.INCRBY k a 1", "CMS.MERGE k 2 k k", "TOPK.INCRBY k a 9 z 50", "TOPK.LIST k", "TOPK.COUNT k a",
        "TDIGEST.QUANTILE k 0.3", "TDIGEST.ADD k 1 2", "TDIGEST.RANK k 1.5", "TDIGEST.MERGE sum 2 k k",
        "DUMP k"})
    engine.run(line);
  if (!engine.run("BF.ADD k new").starts_with('-'))
    require(engine.run("BF.EXISTS k new") == "1", "a Bloom filter knows what it was given");
  if (!engine.run("CF.ADD k new").starts_with('-'))
    require(engine.run("CF.EXISTS k new") == "1", "a cuckoo filter knows what it was given");
  engine.run("DEL k");
}

}  // namespace

void fuzz(std::string_view input) {
  TestEngine& engine = emptied_engine();
  const std::string bytes(input);
  engine.run_words({"SET", "k", bytes});
  if (input.starts_with("HYLL")) {
    for (const char* line : {"PFCOUNT k", "PFADD k a b c", "PFCOUNT k", "PFMERGE merged k"}) engine.run(line);
    return;
  }
  use_whatever_is_there(engine);
  engine.run("CONFIG SET proto-max-bulk-len 1mb");
  for (const char* command : {"BF.LOADCHUNK", "CF.LOADCHUNK"}) {
    if (engine.run_words({command, "k", "1", bytes}) == "+OK") use_whatever_is_there(engine);
  }
  // A checksum of zero is not verified.
  const std::string payload = bytes + static_cast<char>(rdb::kPlainVersion) + std::string(9, '\0');
  if (engine.run_words({"RESTORE", "k", "0", payload}) == "+OK") use_whatever_is_there(engine);
}

}  // namespace rk::test
