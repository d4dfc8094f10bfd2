#include <gmock/gmock.h>

#include "conversation/conversation.hpp"
#include "rdb/checksum.hpp"
#include "redkite/rdb/packed.hpp"
#include "redkite/rdb/value_reader.hpp"

namespace rk::rdb {
namespace {

using namespace std::literals;

TEST(Checksum, IsRedisCrc64InOnePieceOrSeveral) {
  EXPECT_EQ(checksum("123456789"), 0xE9C6D914C4B8D9CA);
  EXPECT_EQ(checksum("6789", checksum("12345")), 0xE9C6D914C4B8D9CA);
}

TEST(Checksum, CanBeRevisedForAnotherHeader) {
  for (const size_t size : {0, 1, 7, 100'003}) {
    const std::string rest(size, 'x');
    EXPECT_EQ(revise_checksum(checksum("0009" + rest), "0009", "0012", size), checksum("0012" + rest));
  }
}

TEST(Listpack, ReadsBackNumbersAndTextsOfEveryWidth) {
  std::vector<std::string> texts = {"", "007", "-9223372036854775808"};
  for (int bits = 0; bits < 63; ++bits) {
    for (const int64_t step : {-1, 0}) {
      texts.push_back(std::to_string((int64_t{1} << bits) + step));
      texts.push_back(std::to_string(-(int64_t{1} << bits) + step));
    }
  }
  for (const size_t size : {63, 64, 125, 126, 4095, 4096, 16377, 16378, 16379}) texts.emplace_back(size, 'x');
  ListpackBuilder builder;
  for (const std::string& text : texts) builder.add(text);
  Scratch scratch;
  Texts read;
  unpack_listpack(builder.finish(), scratch, read);
  EXPECT_THAT(read, ::testing::ElementsAreArray(texts));
}

TEST(Ziplist, IsReadAsRedis6WroteIt) {
  const auto bytes =
      "\x1F\0\0\0\x19\0\0\0\x05\0"
      "\0\x02hi"
      "\x04\xF6"
      "\x02\xFE\x9C"
      "\x03\xF0\x00\x00\x80"
      "\x05\xD0\x00\x00\x00\x40"
      "\xFF"sv;
  Scratch scratch;
  Texts read;
  unpack_ziplist(bytes, scratch, read);
  EXPECT_THAT(read, ::testing::ElementsAre("hi", "5", "-100", "-8388608", "1073741824"));
}

constexpr uint8_t kString = 0;
constexpr uint8_t kSet = 2;

void read_value(uint8_t code, std::string_view bytes) {
  const test::TestEngine server;
  Scratch scratch;
  Input in(bytes, scratch);
  Entry::destroy(
      ValueReader(server.engine.keyspace.types.formats(), Family::kRedis).read(in, Code{code}, "k", kNever));
}

TEST(ValueReader, RefusesSizesThatTheBytesCannotHold) {
  const auto terabyte = "\x81\0\0\x01\0\0\0\0\0"s;
  for (const uint8_t code : {0, 1, 2, 4, 5, 15, 18}) {
    EXPECT_THROW(read_value(code, terabyte + "\x01x"), FormatError);
  }
  EXPECT_THROW(read_value(kString, "\xC3\x02\x80\x7F\xFF\xFF\xFF\0x"sv), FormatError);
}

TEST(ValueReader, RefusesRepeatedMembers) {
  EXPECT_NO_THROW(read_value(kSet, "\2\1x\1y"));
  EXPECT_THROW(read_value(kSet, "\2\1x\1x"), FormatError);
  std::string large = "\x43\xE9";  // 1,001
  for (int i = 0; i <= 1000; ++i) large += "\4" + std::to_string(1000 + i % 1000);
  EXPECT_THROW(read_value(kSet, large), FormatError);
}

}  // namespace
}  // namespace rk::rdb
