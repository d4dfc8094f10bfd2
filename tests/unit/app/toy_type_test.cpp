// A whole type in one file, as docs/architecture/types.md describes it, and proof that it takes part in
// everything. A diary is a text that only grows.

#include "conversation/conversation.hpp"
#include "conversation/snapshot_bytes.hpp"
#include "redkite/engine/call.hpp"
#include "types/common/module_type.hpp"

namespace rk::test {
namespace {

// The value.

struct DiaryBox final : Box {
  explicit DiaryBox(std::string_view start) : text(start) {}

  size_t size() const override { return 1; }
  size_t memory_bytes() const override { return sizeof *this + text.capacity(); }
  std::unique_ptr<Box> clone() const override { return std::make_unique<DiaryBox>(text); }
  bool release_some() override { return true; }

  std::string text;
};

class Diary : public ExtensionHandle {
 public:
  static constexpr Type kType = extension_type(47);
  static constexpr bool kVanishesWhenEmpty = false;
  static constexpr size_t kLongestInline = 100;

  using ExtensionHandle::ExtensionHandle;

  std::string_view text() const { return boxed() ? box<DiaryBox>().text : bytes(); }
  void append(std::string_view more) {
    if (!boxed() && text().size() + more.size() > kLongestInline) become(std::make_unique<DiaryBox>(text()));
    if (boxed()) {
      change_box<DiaryBox>().text += more;
    } else {
      copy_bytes(splice(text().size(), 0, more.size()), more);
    }
  }
};

// What belongs to no key.
struct DiaryShelf {
  explicit DiaryShelf(Engine& /*engine*/) {}

  std::string label;
};

// The descriptor.

class DiaryType final : public ModuleType<Diary> {
 public:
  DiaryType() : ModuleType({"toy-diary", 1}) {}

  void save_items(rdb::ModuleOutput& out, const Diary& diary) const override { out.string(diary.text()); }
  void load_items(rdb::ModuleInput& in, Diary& diary) const override { diary.append(in.string()); }
};

class ShelfFormat final : public rdb::AuxFormat {
 public:
  explicit ShelfFormat(DiaryShelf& shelf)
      : AuxFormat({"toy-shelf", 1}, rdb::AuxPlace::kAfterKeys), shelf_(shelf) {}

  void save(rdb::ModuleOutput& out) const override {
    if (!shelf_.label.empty()) out.string(shelf_.label);
  }
  std::function<void()> load(rdb::ModuleInput& in) const override {
    return [this, label = std::string(in.string())] { shelf_.label = label; };
  }

 private:
  DiaryShelf& shelf_;
};

// The commands.

constexpr Event kDiaryAdd{"diary.add", kGenericEvents};

Status diary_add(Call& call) {
  auto diary = RK_TRY(call.edit<Diary>(call.arg(1), kDiaryAdd));
  diary->append(call.arg(2));
  return call.reply().value(diary->text().size());
}

Status diary_read(Call& call) {
  const auto diary = RK_TRY(call.read<Diary>(call.arg(1)));
  if (!diary.exists()) return call.wait_for<Diary>(call.args_from(1), 0);
  return call.reply().bulk(diary->text());
}

constexpr Group kDiaryGroup{.name = "diary", .title = "Diaries", .category = "diary"};

// clang-format off
constexpr Command kDiaryCommands[] = {
    {"diary.add", diary_add, exactly(3), kWrite | kGrows | kFast, {key(use::kInsert)},
     "key text", "Adds to a diary."},
    {"diary.read", diary_read, exactly(2), kRead | kBlocks, {key(use::kRead)},
     "key", "Gives a diary, once there is one."},
};
// clang-format on

void install_diaries(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<DiaryType>());
  engine.keyspace.types.add(std::make_unique<ShelfFormat>(engine.feature<DiaryShelf>()));
  engine.commands.add(kDiaryGroup, kDiaryCommands);
}

// The tests.

struct DiaryServer : TestEngine {
  DiaryServer() : TestEngine("--enable-debug-command yes --rdbcompression no --save ''", install_diaries) {}
};

// The parameter is a size of text: inline, boxed, or large enough for a snapshot to clone it.
class ToyType : public ::testing::TestWithParam<size_t>, public DiaryServer {
 protected:
  void add(const std::string& key) {
    ASSERT_EQ(run_words({"DIARY.ADD", key, text}), std::to_string(text.size()));
  }

  std::string snapshot(FunctionRef<void()> meanwhile) {
    SnapshotBytes target;
    engine.feature<Snapshots>().request(target);
    while (target.bytes.empty()) advance(1);
    while (!target.finished) {
      meanwhile();
      target.full = false;
      advance(1);
    }
    return target.bytes;
  }

  const std::string text = std::string(GetParam(), 'x');
  const std::string quoted_text = '"' + text + '"';
};

INSTANTIATE_TEST_SUITE_P(Sizes, ToyType, ::testing::Values(0, 5, 500, 50'000));

TEST_P(ToyType, IsAKeyLikeAnyOther) {
  add("d");
  run("SET s v");
  EXPECT_THAT(events(), ElementsAre("diary.add d", "set s"));
  EXPECT_EQ(run("TYPE d"), "+toy-diary");
  EXPECT_EQ(run("OBJECT ENCODING d"), "\"raw\"");
  EXPECT_EQ(run("SCAN 0 TYPE toy-diary"), R"(["0", ["d"]])");
  EXPECT_GT(std::stoul(run("MEMORY USAGE d")), text.size());
  EXPECT_THAT(run("GET d"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(run("DIARY.READ s"), StartsWith("-WRONGTYPE"));

  EXPECT_EQ(run("COPY d copy"), "1");
  EXPECT_EQ(run("RENAME copy s"), "+OK");
  run("DIARY.ADD d more");
  EXPECT_EQ(run("DIARY.READ s"), quoted_text);
  run("SET d v");
  EXPECT_EQ(run("TYPE d"), "+string");

  run("ACL SETUSER default -@diary");
  EXPECT_THAT(run("DIARY.READ s"), StartsWith("-NOPERM"));
}

TEST_P(ToyType, SavesAndLoadsWithItsDeadlineAndItsAuxData) {
  add("d");
  run("EXPIRE d 100");
  engine.feature<DiaryShelf>().label = "mine";
  const std::string file = snapshot([] {});

  DiaryServer other;
  load_snapshot(other, file);
  EXPECT_EQ(other.run("DIARY.READ d"), quoted_text);
  EXPECT_EQ(other.run("TTL d"), "100");
  EXPECT_EQ(other.engine.feature<DiaryShelf>().label, "mine");

  TestEngine without_the_type;
  EXPECT_THAT([&] { load_snapshot(without_the_type, file); },
              ::testing::ThrowsMessage<rdb::FormatError>(HasSubstr("module type toy-diary")));
}

TEST_P(ToyType, DumpsAndRestores) {
  add("d");
  const std::string reply = run("DUMP d");
  std::string payload = reply.substr(1, reply.size() - 2);
  EXPECT_EQ(run_words({"RESTORE", "copy", "0", payload}), "+OK");
  EXPECT_EQ(run("DIARY.READ copy"), quoted_text);

  // The code, 0x81, and the module's number, which ends with its version. A checksum of zero is not verified.
  payload.replace(payload.size() - 8, 8, 8, '\0');
  ASSERT_EQ(payload[9], 1);
  payload[9] = 0;
  EXPECT_EQ(run_words({"RESTORE", "older", "0", payload}), "+OK");
  payload[9] = 2;
  EXPECT_EQ(run_words({"RESTORE", "newer", "0", payload}), "-ERR Bad data format");
}

TEST_P(ToyType, Replicates) {
  add("d");
  DiaryServer replica;
  load_snapshot(replica, snapshot([] {}));
  replicated();
  run("DIARY.ADD d more");
  run("DIARY.ADD other words");
  for (const std::string& command : replicated()) replica.run(command);
  EXPECT_EQ(replica.run("DIARY.READ d"), '"' + text + "more\"");
  EXPECT_EQ(replica.run("DEBUG DIGEST"), run("DEBUG DIGEST"));
}

TEST_P(ToyType, Expires) {
  add("d");
  run("PEXPIRE d 50");
  EXPECT_EQ(run("DIARY.READ d"), quoted_text);
  advance(200);
  EXPECT_THAT(events(), ElementsAre("diary.add d", "expire d", "expired d"));
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_P(ToyType, IsEvicted) {
  add("d");
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  advance(200);
  EXPECT_THAT(events(), ElementsAre("diary.add d", "evicted d"));
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_P(ToyType, WakesAWaiterAndAnotherTypeDoesNot) {
  Client& reader = connect();
  EXPECT_EQ(reader.run("DIARY.READ d"), kBlocked);
  run("SET d v");
  run("DEL d");
  EXPECT_EQ(reader.next_reply(), kBlocked);
  add("d");
  EXPECT_EQ(reader.next_reply(), quoted_text);
}

TEST_P(ToyType, SurvivesASnapshotUnderWrites) {
  constexpr int kKeys = 200;
  for (int i = 0; i < kKeys; ++i) add("d" + std::to_string(i));
  const std::string digest = run("DEBUG DIGEST");

  const std::string file = snapshot([&] {
    for (int i = 0; i < kKeys; ++i) {
      const std::string key = "d" + std::to_string(i);
      run(i % 3 == 0 ? "DEL " + key : "DIARY.ADD " + key + " later");
    }
  });

  ASSERT_NE(run("DEBUG DIGEST"), digest);
  DiaryServer other;
  load_snapshot(other, file);
  EXPECT_EQ(other.run("DEBUG DIGEST"), digest);
}

}  // namespace
}  // namespace rk::test
