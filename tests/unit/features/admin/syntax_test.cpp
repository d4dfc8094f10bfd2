#include "features/admin/command_info/syntax.hpp"

#include "conversation/conversation.hpp"
#include "features/admin/command_info/reference.hpp"

namespace rk::test {
namespace {

// As `KEYWORD:name`, with ? for optional, + for repeating, and ++ if the keyword repeats too.
std::string outline(const std::vector<Argument>& arguments, std::string_view between = " ") {
  std::string text;
  for (const Argument& argument : arguments) {
    if (!text.empty()) text += between;
    text += argument.keyword;
    if (argument.kind != Argument::Kind::kKeyword && !argument.keyword.empty()) text += ':';
    if (argument.kind == Argument::Kind::kValue) text += argument.name;
    if (!argument.parts.empty())
      text += '(' + outline(argument.parts, argument.kind == Argument::Kind::kChoice ? "|" : " ") + ')';
    text.append(argument.optional ? "?" : "")
        .append(argument.repeats ? "+" : "")
        .append(argument.keyword_repeats ? "+" : "");
  }
  return text;
}

TEST(Syntax, ReadsAManualsNotation) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", ""},
      {"key value [NX | XX] [EX seconds | KEEPTTL]", "key value (NX|XX)? (EX:seconds|KEEPTTL)?"},
      {"key field value [field value ...]", "key (field value)+"},
      {"key [member ...]", "key member?+"},
      {"key [start end [BYTE | BIT]]", "key (start end (BYTE|BIT)?)?"},
      {"[LIMIT offset count] [GET pattern ...]", "(LIMIT:offset count)? GET:pattern?++"},
      {"[WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN>]", "WEIGHTS:weight?+ AGGREGATE:(SUM|MIN)?"},
      {"key LEFT|RIGHT *|id", "key (LEFT|RIGHT) (*|id)"},
      {"key [GET type offset | OVERFLOW WRAP|SAT] ...", "key ((GET:type offset)|OVERFLOW:(WRAP|SAT))?+"},
      {"STREAMS key [key ...] id [id ...]", "STREAMS:key+ id+"},
  };
  for (const auto& [syntax, expected] : cases) EXPECT_EQ(outline(parse_syntax(syntax)), expected) << syntax;
}

size_t count_words(std::string_view text, std::string_view word) {
  size_t count = 0;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

using CommandRows = Conversation;

// A stray bar or bracket ends the reading early, and redis-cli would then hint at half a command.
TEST_F(CommandRows, EachSyntaxIsReadToItsEnd) {
  for (const CommandEntry& command : engine.commands.all()) {
    const auto arguments = parse_syntax(std::string(command.syntax) + " [end]");
    EXPECT_TRUE(!arguments.empty() && arguments.back().name == "end")
        << command.name << ' ' << command.syntax;
  }
}

TEST_F(CommandRows, ReferenceListsEachCommandOnce) {
  const std::string page = commands_reference(engine.commands);
  EXPECT_EQ(count_words(page, "\n- `"), std::ranges::count_if(engine.commands.all(), [](const Command& row) {
              return row.run != nullptr;
            }));
  EXPECT_THAT(page, HasSubstr("- `CONFIG GET pattern [pattern ...]`: "));
}

TEST_F(CommandRows, RemovedCommandsAreNotListed) {
  const int before = std::stoi(run("COMMAND COUNT"));
  ASSERT_TRUE(engine.commands.rename("config", ""));
  EXPECT_EQ(std::stoi(run("COMMAND COUNT")), before - 1);
  EXPECT_EQ(run("COMMAND LIST FILTERBY PATTERN config*"), "[]");
  EXPECT_EQ(run("COMMAND INFO config config|get"), "[nil, nil]");
}

}  // namespace
}  // namespace rk::test
