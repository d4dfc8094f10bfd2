// What a type or feature can declare in its own folder: a group, an ACL category, an INFO section and
// settings.

#include "conversation/conversation.hpp"
#include "features/admin/command_info/reference.hpp"
#include "features/admin/info/info_sections.hpp"
#include "redkite/config/access.hpp"
#include "redkite/engine/call.hpp"

namespace rk::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct KiteSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Setting<Bytes> line{owner, "kite-line kite-string", "1kb", kLive, "How much line a kite has."};
};

Status kite_line(Call& call) { return call.reply().integer(*call.config().of<KiteSettings>().line); }

constexpr Group kKiteGroup{.name = "kites", .title = "Flying kites", .category = "kite"};
constexpr Info::Section kKiteSection{"Kites"};
constexpr Command kKiteCommands[] = {
    {"kite.line", kite_line, exactly(1), kFast, {}, "", "Measures the line."}};

class Extension : public Conversation {
 protected:
  Extension() : Conversation("--kite-string 2kb") { engine.commands.add(kKiteGroup, kKiteCommands); }

  Subscription<&Hooks::info> on_info{engine.hooks.info, [](Info& info) {
                                       info.add_counter(kKiteSection, "flights", 3);
                                       info.add(kKiteSection, "colour", "red\r\nish");
                                       info.add_row(
                                           kKiteSection, {"kite_", "kite", "a:b"},
                                           {Figure::gauge("height", 1.5), Figure::text("state", "up")});
                                     }};
};

TEST_F(Extension, SettingsWorkAsTheCoresDo) {
  EXPECT_EQ(run("KITE.LINE"), "2048");
  EXPECT_EQ(run("CONFIG SET kite-line 7"), run("CONFIG RESETSTAT"));
  EXPECT_EQ(run("KITE.LINE"), "7");
  const std::string_view pattern = "kite-*";
  EXPECT_EQ(config_get(*config, {&pattern, 1}), (NamedValues{{"kite-line", "7"}, {"kite-string", "7"}}));
  EXPECT_EQ(*Config().of<KiteSettings>().line, 1024);
}

TEST_F(Extension, AGroupShowsInCommandAndOnTheReferencePage) {
  EXPECT_THAT(run("COMMAND INFO kite.line"), HasSubstr("@kite"));
  EXPECT_THAT(run("COMMAND DOCS kite.line"), HasSubstr("kites"));
  EXPECT_EQ(run("COMMAND LIST FILTERBY ACLCAT KITE"), run("ACL CAT kite"));
  EXPECT_THAT(commands_reference(engine.commands),
              HasSubstr("## Flying kites\n\n- `KITE.LINE`: Measures the line.\n\n## Pub/sub"));
}

TEST_F(Extension, ACategoryWorksInRulesBeyondThirtyTwoBits) {
  static constexpr std::string_view kLetters = "abcdefghijklmnopqrst";
  std::array<Group, kLetters.size()> groups;
  for (size_t i = 0; i < groups.size(); ++i) {
    groups[i].category = kLetters.substr(0, i + 1);
    engine.commands.add(groups[i], {});
  }
  static constexpr Command kLate[] = {{"kite.late", kite_line, exactly(1), kFast, {}, "", "Comes last."}};
  engine.commands.add(groups.back(), kLate);
  ASSERT_GT(engine.commands.find_category(kLetters), UINT32_MAX);

  run(fmt::format("ACL SETUSER default -@{}", kLetters));
  EXPECT_THAT(run("KITE.LATE"), HasSubstr("NOPERM"));
  EXPECT_EQ(run("KITE.LINE"), "2048");
  EXPECT_THAT(run("COMMAND INFO kite.late"), HasSubstr(fmt::format("@{}", kLetters)));
}

TEST_F(Extension, ASectionOfInfoIsChosenAsAnyOther) {
  const std::string section = "# Kites\r\nflights:3\r\ncolour:red  ish\r\nkite_a_b:height=1.50,state=up\r\n";
  for (const char* request : {"INFO", "INFO all", "INFO default", "INFO KITES"})
    EXPECT_THAT(run(request), HasSubstr(section)) << request;
  EXPECT_THAT(run("INFO kites"), Not(HasSubstr("# Server")));
  EXPECT_THAT(run("INFO server"), Not(HasSubstr("Kites")));
}

// A second renderer, which needs no help from the features.
class Kinds final : public Info {
 public:
  using Info::Info;

  std::map<std::string, Figure::Kind> by_name;

 private:
  void render(const Section& /*section*/, const Figure& figure) override {
    by_name[std::string(figure.name)] = figure.kind;
  }
  void render_row(const Section& /*section*/, const Subject& subject,
                  std::span<const Figure> figures) override {
    for (const Figure& figure : figures)
      by_name[fmt::format("{}{{{}={}}}", figure.name, subject.label, subject.name)] = figure.kind;
  }
};

TEST_F(Extension, AnotherRendererSeesKindsAndSubjects) {
  run("SET key value");
  run("LPOP key");
  const std::string_view all = "all";
  Kinds kinds({&all, 1});
  gather_info(engine, kinds);
  for (const char* name : {"flights", "keyspace_hits", "used_cpu_sys", "sync_full", "rdb_saves",
                           "lock_grants", "calls{cmd=set}", "count{err=WRONGTYPE}"})
    EXPECT_EQ(kinds.by_name.at(name), Figure::Kind::kCounter) << name;
  for (const char* name : {"used_memory", "used_memory_peak_perc", "keys{db=0}", "p50{cmd=set}"})
    EXPECT_EQ(kinds.by_name.at(name), Figure::Kind::kGauge) << name;
  EXPECT_EQ(kinds.by_name.at("redis_version"), Figure::Kind::kText);
}

}  // namespace
}  // namespace rk::test
