// JSON keys where they meet the rest of the server, and the limits. tests/differential has the replies.

#include "conversation/compaction.hpp"
#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "conversation/snapshot_bytes.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/storage/garbage.hpp"
#include "redkite/storage/relocator.hpp"
#include "types/json/document.hpp"
#include "types/json/stored/tree.hpp"
#include "types/json/text/printer.hpp"

namespace rk::test {
namespace {

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class JsonKey : public Conversation {
 protected:
  using Conversation::Conversation;

  // About 300 bytes for each row.
  void set_large(size_t rows) {
    std::string members;
    for (size_t i = 0; i < rows; ++i) members += fmt::format(R"("m{}":"{:0100}",)", i, i);
    const std::string row = fmt::format(R"({{"f":0.30000000000000004,"s":"{:0150}"}},)", 0);
    const std::string text = fmt::format(R"({{"map":{{{}"z":0}},"rows":[{}0],"long":"{}","n":1}})", members,
                                         repeated(row, rows), std::string(200'000, 'x'));
    ASSERT_EQ(run_words({"JSON.SET", "k", "$", text}), "+OK");
  }

  const json::Tree& tree() { return *View<json::Document>(engine.keyspace.find_stored(0, "k"))->tree(); }
};

TEST_F(JsonKey, ASnapshotKeepsALargeDocumentAsItWasAndCopiesOnlyWhatChanges) {
  stop_recording();
  set_large(3000);
  const std::string before = run("JSON.GET k");
  SnapshotBytes target;
  engine.feature<Snapshots>().request(target);
  while (target.bytes.empty()) advance(1);
  run("JSON.NUMINCRBY k $.rows[2000].f 1");
  EXPECT_THAT(memory::transient_bytes(memory::Transient::kOldValues),
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(4096)));
  const char* changes[] = {"JSON.DEL k $.map.m7", "JSON.ARRTRIM k $.rows 5 2500",
                           R"(JSON.STRAPPEND k long '"y"')", "JSON.SET k $.map 1", "DEL k"};
  for (const char* change : changes) {
    ASSERT_FALSE(target.finished);
    EXPECT_THAT(run(change), ::testing::Not(StartsWith("-")));
  }
  target.take_the_rest(*this);
  collect_garbage();
  EXPECT_EQ(memory::transient_bytes(memory::Transient::kOldValues), 0);

  TestEngine other;
  load_snapshot(other, target.bytes);
  EXPECT_EQ(other.run("JSON.GET k"), before);
}

TEST_F(JsonKey, ALargePartIsFreedInSlicesAndAllMemoryComesBack) {
  collect_garbage();
  stop_recording();
  const size_t empty = memory::data_bytes();
  const size_t empty_chunks = memory::chunks.live_bytes();
  set_large(9000);
  const auto used = [empty] { return static_cast<double>(memory::data_bytes() - empty); };
  EXPECT_NEAR(std::stod(run("MEMORY USAGE k")) / used(), 1, 0.05);
  EXPECT_EQ(run("JSON.DEL k $.rows"), "1");
  EXPECT_EQ(garbage::pending_objects(), 1);
  collect_garbage();
  EXPECT_NEAR(std::stod(run("MEMORY USAGE k")) / used(), 1, 0.05);
  run("JSON.DEL k");
  EXPECT_EQ(garbage::pending_objects(), 1);
  collect_garbage();
  EXPECT_EQ(memory::chunks.live_bytes(), empty_chunks);
}

TEST_F(JsonKey, CompactionMovesALargeDocument) {
  set_large(4000);
  for (int row = 3900; row >= 0; row -= 100) run(fmt::format("JSON.DEL k $.rows[{}:{}]", row, row + 80));
  collect_garbage();
  const std::string before = run("JSON.GET k");
  EXPECT_GT(compact_fully(tree()), 0);
  tree().check_invariants();
  EXPECT_EQ(run("JSON.GET k"), before);
}

TEST(JsonCompression, ASmallDocumentIsReadAndChangedWhileCompressed) {
  TestEngine server("--compression yes --compression-stress yes");
  const std::string text = R"({"a":[1,2.5,")" + std::string(300, 'x') + R"("]})";
  server.run_words({"JSON.SET", "k", "$", text});
  const Entry* entry = server.engine.keyspace.find_stored(0, "k");
  ASSERT_TRUE(entry->compressed());
  EXPECT_EQ(json::to_json(json::StoredDocument(*entry).root()), text);
  EXPECT_EQ(server.run("JSON.MGET k k $.a[1]"), R"x(["[2.5]", "[2.5]"])x");
  EXPECT_EQ(server.run("JSON.ARRPOP k a 0"), R"("1")");
  EXPECT_EQ(server.run("JSON.ARRLEN k a"), "2");
}

TEST_F(JsonKey, OnlyAChangeIsReplicatedAndARefusalChangesNothing) {
  const std::string text = R"({"a":[1],"b":[],"m":1,"n":9223372036854775807})";
  run_words({"JSON.SET", "k", "$", text});
  replicated();
  for (const char* line : {"JSON.NUMINCRBY k $.* 1", "JSON.ARRINSERT k $.* 1 0", "JSON.MSET k $.m 2 k $..x 3",
                           "JSON.NUMINCRBY k \"$['m','m']\" 4611686018427387904"}) {
    EXPECT_THAT(run(line), StartsWith("-")) << line;
  }
  run("JSON.SET k $.m 2 NX");
  run("JSON.DEL k $.x");
  EXPECT_EQ(run("JSON.GET k"), '"' + text + '"');
  run("JSON.ARRPOP k $.a");
  EXPECT_THAT(replicated(), ElementsAre("JSON.ARRPOP k $.a"));
}

TEST_F(JsonKey, AclGuardsEveryKeyThatIsRead) {
  run("ACL SETUSER default resetkeys ~open %W~dropbox %R~shelf");
  for (const char* line : {"JSON.MGET open secret $", "JSON.DEBUG MEMORY secret", "JSON.GET dropbox",
                           "JSON.ARRPOP dropbox", "JSON.SET shelf $ 1", "JSON.MSET open $ 1 secret $ 1"})
    EXPECT_THAT(run(line), StartsWith("-NOPERM")) << line;
  EXPECT_EQ(run("JSON.SET dropbox $ 1"), "+OK");
  run("ACL SETUSER default -@json");
  EXPECT_THAT(run("JSON.GET open"), StartsWith("-NOPERM"));
}

TEST_F(JsonKey, TheModuleIsAnnounced) {
  EXPECT_THAT(run("MODULE LIST"), HasSubstr(R"(["name", "ReJSON", "ver", 80800, "path", "", "args", []])"));
  EXPECT_THAT(run("HELLO 2"), HasSubstr("ReJSON"));
  EXPECT_THAT(run("INFO modules"), HasSubstr("module:name=ReJSON,ver=80800,api=1,"));
  EXPECT_THAT(run("COMMAND LIST FILTERBY MODULE rejson"), HasSubstr("json.arrpop"));
  EXPECT_THAT(run("COMMAND DOCS json.get"), HasSubstr(R"("group", "module", "module", "ReJSON")"));
  EXPECT_EQ(run("JSON.GTE"), "-ERR unknown command 'JSON.GTE'");
  EXPECT_THAT(run("ACL SETUSER u -json.gte"), HasSubstr("Unknown command"));
}

TEST_F(JsonKey, PathsHaveLimits) {
  run_words({"JSON.SET", "k", "$", repeated("[", 127) + repeated("]", 127)});
  const auto get = [this](const std::string& path) { return run_words({"JSON.GET", "k", path}); };
  EXPECT_EQ(get("$" + repeated(".a", 512)), R"("[]")");
  EXPECT_THAT(get("$" + repeated(".a", 513)), HasSubstr("at most 512 steps"));
  EXPECT_THAT(get("$." + std::string(65'535, 'a')), HasSubstr("at most 64 KB"));
  EXPECT_THAT(get("$" + repeated("[?@", 32) + repeated("]", 32)), StartsWith(R"("[[[)"));
  EXPECT_THAT(get("$[?" + repeated("(", 5000)), HasSubstr("at most 32"));
  const std::string endless = "$" + repeated("[0,0]", 100);
  EXPECT_THAT(run_words({"JSON.DEL", "k", endless}), HasSubstr("too much work"));
  run_words({"JSON.SET", "long", "$", "[\"" + repeated("ab", 50'000) + "\"]"});
  EXPECT_THAT(run_words({"JSON.GET", "long", R"($[?(@=~"a[ab]{999}[ab]{999}[ab]{999}c")])"}),
              HasSubstr("too much work"));
  // Each of these is within the allowance, which they share.
  EXPECT_THAT(run_words({"JSON.GET", "long", R"($[?(@=~"a[ab]{999}c")])", R"($[?(@=~"a[ab]{999}d")])"}),
              HasSubstr("too much work"));
  EXPECT_THAT(run_words({"JSON.ARRAPPEND", "k", "$" + repeated("[0]", 126), "[]"}),
              HasSubstr("recursion limit"));
}

TEST_F(JsonKey, ARepeatedMatchCannotMakeAHugeReplyOrDocument) {
  run("CONFIG SET proto-max-bulk-len 1mb");
  const std::string text = '"' + std::string(100'000, 'x') + '"';
  run_words({"JSON.SET", "k", "$", "[" + text + "]"});
  const std::string many = "$[0" + repeated(",0", 30) + "]";
  for (const char* name : {"JSON.GET", "JSON.RESP"})
    EXPECT_THAT(run_words({name, "k", many}), HasSubstr("would exceed"));
  for (const char* name : {"JSON.SET", "JSON.STRAPPEND"})
    EXPECT_THAT(run_words({name, "k", many, text}), HasSubstr("would add more"));
  run_words({"JSON.SET", "k", "$", repeated("[", 100) + repeated("]", 100)});
  EXPECT_THAT(run_words({"JSON.GET", "k", "INDENT", text}), HasSubstr("would exceed"));
}

}  // namespace
}  // namespace rk::test
