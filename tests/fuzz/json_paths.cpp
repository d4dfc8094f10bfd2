// The input is a JSON path. It must mean the same in a small document and in one that is a tree.

#include "fuzz/shared_engine.hpp"
#include "fuzz/target.hpp"
#include "types/json/path/path.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  if (!json::Path::compile(input).ok()) return;
  const std::string path(input);
  const std::vector<std::vector<std::string>> commands = {
      {"JSON.GET", "k", path},
      {"JSON.NUMMULTBY", "k", path, "3"},
      {"JSON.ARRINSERT", "k", path, "-1", "7"},
      {"JSON.ARRPOP", "k", "FORMAT", "STRINGS", path, "0"},
      {"JSON.MERGE", "k", path, R"({"a":null,"b":[2]})"},
      {"JSON.SET", "k", path, R"({"a":[1]})"},
      {"JSON.DEL", "k", path},
      {"JSON.GET", "k"}};
  // The only difference is in the length of one name, which no path here can spell.
  const std::string long_name(9000, 'z');
  std::string replies[2];
  for (const int large : {0, 1}) {
    TestEngine& engine = emptied_engine();
    engine.run("HELLO 3");
    const std::string name = large == 1 ? long_name : long_name.substr(0, 300);
    engine.run_words(
        {"JSON.SET", "k", "$",
         R"({"a":[1,2.5,{"b":"ab",")" + name + R"(":[]},[true,null]],"b":{"a":{"a":1e300},"c":"\n"}})"});
    for (const std::vector<std::string>& words : commands) replies[large] += engine.run_words(words);
    std::erase(replies[large], 'z');
    if (replies[large].find("too much work") != std::string::npos) return;
  }
  require(replies[0] == replies[1], "both forms give the same replies");
}

}  // namespace rk::test
