// Parsing and printing, and the encodings that no fixture has.

#include <bit>
#include <cmath>
#include <random>

#include "conversation/conversation.hpp"
#include "redkite/rdb/module.hpp"
#include "types/json/encodings.hpp"
#include "types/json/text/parser.hpp"
#include "types/json/text/printer.hpp"
#include "types/json/text/strings.hpp"
#include "types/json/text/syntax.hpp"

namespace rk::test {
namespace {

using namespace std::string_literals;

std::string reprinted(std::string_view text) {
  Result<json::Parsed> parsed = json::parse(text);
  return parsed.ok() ? json::to_json(parsed->value()) : std::string(parsed.status().error().text);
}

TEST(JsonText, EveryFloatReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; ++i) {
    const double wide = std::bit_cast<double>(random());
    const double narrow = std::bit_cast<float>(static_cast<uint32_t>(random()));
    for (const double number : {wide, narrow, static_cast<double>(random() % 100'000) / 1e7}) {
      if (!std::isfinite(number)) continue;
      const std::string printed = reprinted(fmt::format("{:.17e}", number));
      ASSERT_EQ(json::finite_number(printed), number) << printed;
      ASSERT_EQ(reprinted(printed), printed);
    }
  }
}

TEST(JsonText, EveryCharacterKeepsItsMeaning) {
  std::string text;
  std::string escaped = "\"";
  for (char code = 0; code >= 0; ++code) {
    text += code;
    escaped += fmt::format("\\u{:04X}", code);
  }
  const json::Parsed parsed = json::parse(escaped + '"').take();
  std::string room;
  EXPECT_EQ(parsed.value().as_text(room), text);
  EXPECT_EQ(parsed.packed, json::quoted(text));
  EXPECT_EQ(json::unquoted_size(parsed.packed), text.size());
}

TEST(JsonText, ARepeatedNameIsFoundAmongFewOrMany) {
  for (const int count : {1, 40, 3000}) {
    std::string others;
    for (int i = 0; i < count; ++i) others += fmt::format(R"(,"m{}":{})", i, i);
    EXPECT_EQ(reprinted(R"({"a":[1])" + others + R"(,"\u0061":{"b":1,"b":2}})"),
              R"({"a":{"b":2})" + others + "}");
  }
}

TEST(JsonText, TheParserAndTheExplanationOfErrorsAgree) {
  const std::string valid =
      R"( {"a" : [1, -2.5e+3, true, null, {}], "\u00e9\n": "\ud83d\ude00", "": [[0]]} )";
  for (size_t at = 0; at < valid.size(); ++at) {
    for (const char* other : {"", ",", ":", "]", "}", "[", "\"", "\\", "0", "e", " ", "\x01", "],["}) {
      for (const std::string& text : {std::string(valid).replace(at, 1, other), valid.substr(0, at) + other})
        ASSERT_EQ(json::parse(text).ok(), !json::find_syntax_error(text)) << text;
    }
  }
}

// The document, or why it is refused.
std::string decoded(unsigned version, FunctionRef<void(rdb::ModuleOutput&)> write) {
  rdb::Output out(0);
  rdb::ModuleOutput items(out);
  write(items);
  items.end();
  rdb::Scratch scratch;
  rdb::Input in(out.buffer.view(), scratch);
  rdb::ModuleInput read_items(in, version);
  try {
    const std::string packed = json::read_encoded(read_items);
    read_items.end();
    return json::to_json(json::Value(packed));
  } catch (const rdb::FormatError& error) {
    return error.what();
  }
}

std::string from_cbor(const std::string& bytes) {
  return decoded(json::kCborEncoding, [&](rdb::ModuleOutput& out) { out.string(bytes); });
}

TEST(JsonEncodings, TheFirstIsATreeOfItems) {
  const auto write = [](rdb::ModuleOutput& out) {
    for (const int number : {32, 1, 128}) out.number(number);
    out.string("a\"");
    for (const int number : {64, 5, 1, 8, -7, 4}) out.number(number);
    out.float64(2);
    out.number(16);
    out.string("1");
    out.number(2);
    out.string("x\n");
  };
  EXPECT_EQ(decoded(0, write), R"({"a\"":[null,-7,2.0,true,"x\n"]})");
  EXPECT_THAT(decoded(1, write), HasSubstr("unknown"));
  EXPECT_THAT(decoded(0, [](rdb::ModuleOutput& out) { out.number(3); }), HasSubstr("malformed"));
}

TEST(JsonEncodings, TheSecondMayNameAnIndex) {
  for (const int has_index : {0, 1}) {
    const auto write = [has_index](rdb::ModuleOutput& out) {
      out.string("[1, 2]");
      out.number(has_index);
      for (int i = 0; i < 2 * has_index; ++i) out.string("index");
    };
    EXPECT_EQ(decoded(2, write), "[1,2]");
  }
}

TEST(JsonEncodings, CborIsChecked) {
  EXPECT_EQ(from_cbor("\xa1\x61k\x83\x38\x63\xf9\x3e\x00\xd8\x4d\x42\xfe\xff"s), R"({"k":[-100,1.5,[-2]]})");
  EXPECT_THAT(from_cbor("\xf9\x7c\x00"s), HasSubstr("not finite"));
  EXPECT_THAT(from_cbor("\x61\xff"), HasSubstr("UTF-8"));
  EXPECT_THAT(from_cbor(std::string(100'000, '\x81')), HasSubstr("too deeply"));
  for (const char* bytes :
       {"", "\x01\x01", "\xa1\x01\x01", "\x9b\xff\xff\xff\xff\xff\xff\xff\xff", "\xd8\x4d\x41x"})
    EXPECT_THAT(from_cbor(bytes), HasSubstr("malformed"));
}

}  // namespace
}  // namespace rk::test
