// HyperLogLogs and Bloom filters live in strings, which anyone can write. The input is such a string.

#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  TestEngine& engine = emptied_engine();
  engine.run_words({"SET", "k", std::string(input)});
  if (input.starts_with("HYLL")) {
    for (const char* line : {"PFCOUNT k", "PFADD k a b c", "PFCOUNT k", "PFMERGE merged k"}) engine.run(line);
    return;
  }
  for (const char* line : {"BF.INFO k", "BF.CARD k", "BF.MEXISTS k a b"}) engine.run(line);
  if (!engine.run("BF.ADD k new").starts_with('-'))
    require(engine.run("BF.EXISTS k new") == "1", "a filter knows what it was given");
}

}  // namespace rk::test
