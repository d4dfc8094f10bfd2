// Files and payloads of servers that the tests cannot run: much older ones, and newer ones.

#include "conversation/conversation.hpp"
#include "features/persistence/load/rdb_load.hpp"
#include "redkite/rdb/module.hpp"
#include "redkite/rdb/packed.hpp"

namespace rk::test {
namespace {

using namespace std::literals;

std::string length(uint64_t number) {
  rdb::Output out(0);
  out.length(number);
  return std::string(out.buffer.view());
}

std::string text(std::string_view bytes) { return length(bytes.size()).append(bytes); }

std::string listpack(std::initializer_list<std::string_view> elements) {
  rdb::ListpackBuilder builder;
  for (const std::string_view element : elements) builder.add(element);
  return text(builder.finish());
}

std::string record(uint8_t code, std::string_view key, const std::string& value) {
  return static_cast<char>(code) + text(key) + value;
}

// A checksum of zero is not verified, here or in a payload.
const std::string kNoChecksum(8, '\0');

class ForeignFiles : public Conversation {
 protected:
  // Gives the error, if any. The bytes come one by one, so that every record is tried while it is unfinished.
  std::string load(const std::string& header, const std::string& records) try {
    RdbLoad load(engine, RdbUse::kReplica);
    const std::string file = header + records + '\xFF' + kNoChecksum;
    for (const char& byte : file) load.feed({&byte, 1});
    load.end_input();
    load.install();
    return "";
  } catch (const rdb::FormatError& error) {
    return error.what();
  }

  std::string restore(uint8_t code, const std::string& value, uint16_t version = 15) {
    const std::string seal{static_cast<char>(version), static_cast<char>(version >> 8)};
    return run_words({"RESTORE", "k", "0", static_cast<char>(code) + value + seal + kNoChecksum, "REPLACE"});
  }
};

TEST_F(ForeignFiles, AreJudgedByTheirTypesAndNotByTheirVersion) {
  for (const std::string header : {"REDIS0015", "REDIS0099", "VALKEY081"}) {
    EXPECT_EQ(load(header, record(0, "k", text(header))), "");
    EXPECT_EQ(run("GET k"), '"' + header + '"');
    EXPECT_THAT(load(header, record(40, "k", text("v"))),
                HasSubstr("key \"k\": its type, number 40, is unknown"));
  }
  EXPECT_THAT(load("VALKEY081", record(23, "k", listpack({"a", "1", "0"}))),
              HasSubstr("number 23, is unknown"));
  EXPECT_THAT(load("VALKEY081", "\xF2\0\1\1a"s), HasSubstr("242 is unknown"));
  for (const std::string header : {"REDIS0000", "VALKEY011", "REDIS00x9"}) {
    EXPECT_THAT(load(header, ""), HasSubstr("is unknown to this redkite"));
  }
}

TEST_F(ForeignFiles, SoArePayloads) {
  for (const uint16_t version : {15, 79, 81}) EXPECT_EQ(restore(0, text("v"), version), "+OK");
  EXPECT_EQ(restore(40, text("v")), "-ERR Bad data format");
  EXPECT_EQ(restore(0, text("v"), 1000), "-ERR DUMP payload version or checksum are wrong");
  EXPECT_EQ(restore(22, length(1) + text("a") + text("1") + std::string(8, '\xFF'), 81), "+OK");
  EXPECT_EQ(run("HGETALL k"), R"(["a", "1"])");
}

TEST_F(ForeignFiles, ZipmapsLoad) {
  const std::string value(300, 'v');
  const std::string pairs = "\1a\1\2x--\1b\xFE\x2C\1\0\0\0"s + value + '\xFF';
  EXPECT_EQ(restore(9, text('\2' + pairs)), "+OK");
  EXPECT_EQ(run("HMGET k a b"), R"(["x", ")" + value + "\"]");
  EXPECT_EQ(restore(9, text('\3' + pairs)), "-ERR Bad data format");
  EXPECT_EQ(restore(9, text('\2' + pairs.substr(0, 100))), "-ERR Bad data format");
}

TEST_F(ForeignFiles, HashesOfTheFirstServersWithFieldDeadlinesLoad) {
  const std::string table =
      length(2) + length(4'000'000'000'000) + text("a") + text("1") + length(0) + text("b") + text("2");
  const std::string packed = listpack({"a", "1", "4000000000000", "b", "2", "0"});
  EXPECT_EQ(load("REDIS0012", record(22, "table", table) + record(23, "packed", packed)), "");
  for (const std::string key : {"table", "packed"}) {
    EXPECT_EQ(run("HGETALL " + key), R"(["a", "1", "b", "2"])");
    EXPECT_EQ(run("HPEXPIRETIME " + key + " FIELDS 2 a b"), "[4000000000000, -1]");
  }
}

TEST_F(ForeignFiles, HashesReferToTheTemplatesOfTheirFile) {
  const std::string shared = '\xF2' + length(7) + length(2) + text("id") + text("name");
  const std::string packed = record(30, "packed", listpack({"7", "1", "kite"}));
  const std::string plain = record(32, "plain", length(7) + text("2") + text("owl"));
  EXPECT_EQ(load("REDIS0015", shared + packed + plain), "");
  EXPECT_EQ(run("HGETALL packed"), R"(["id", "1", "name", "kite"])");
  EXPECT_EQ(run("HGETALL plain"), R"(["id", "2", "name", "owl"])");

  EXPECT_THAT(load("REDIS0015", packed), HasSubstr("its hash template is missing"));
  EXPECT_THAT(load("REDIS0015", shared + shared), HasSubstr("comes twice"));
  EXPECT_THAT(load("REDIS0015", shared + record(30, "k", listpack({"7", "1"}))), HasSubstr("does not match"));
  EXPECT_THAT(load("REDIS0015", shared + record(30, "k", listpack({}))), HasSubstr("does not name"));
}

TEST_F(ForeignFiles, APayloadHoldsItsOwnTemplate) {
  const std::string packed_names = length(0) + listpack({"id", "name"});
  const std::string plain_names = length(1) + length(2) + text("id") + text("name");
  for (const std::string& names : {packed_names, plain_names}) {
    EXPECT_EQ(restore(29, names + listpack({"0", "1", "kite"})), "+OK");
    EXPECT_EQ(run("HGETALL k"), R"(["id", "1", "name", "kite"])");
    EXPECT_EQ(restore(31, names + text("2") + text("owl")), "+OK");
    EXPECT_EQ(run("HGETALL k"), R"(["id", "2", "name", "owl"])");
  }
  EXPECT_EQ(restore(31, length(0) + listpack({"id", "id"}) + text("1") + text("2")), "-ERR Bad data format");
  EXPECT_EQ(restore(31, length(1) + length(0)), "-ERR Bad data format");
  EXPECT_EQ(restore(32, length(0) + text("1")), "-ERR Bad data format");
}

TEST_F(ForeignFiles, AnUnknownModuleMayOnlySayThatItIsUnused) {
  const auto aux = [](char count) {
    return '\xF7' + length(rdb::module_number({"unknown00", 3})) + "\2\1\2" + count + '\0';
  };
  EXPECT_EQ(load("REDIS0011", aux(0) + record(0, "k", text("v"))), "");
  EXPECT_EQ(run("GET k"), "\"v\"");
  EXPECT_THAT(load("REDIS0011", aux(1)), HasSubstr("cannot hold the module type unknown00"));
}

}  // namespace
}  // namespace rk::test
