#include "features/console/http_connection.hpp"

#include "conversation/conversation.hpp"
#include "features/console/metrics/exposition.hpp"

namespace rk::test {
namespace {

using console::HttpConnection;
using ::testing::EndsWith;

constexpr std::string_view kHealthCheck = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";

std::string post(std::string_view body) {
  return fmt::format(
      "POST /api/commands HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-resp\r\n"
      "Content-Length: {}\r\n\r\n{}",
      body.size(), body);
}

struct Browser {
  explicit Browser(Engine& engine, Peer peer = {})
      : wire(engine, nullptr, std::move(peer)), http(engine, wire) {}

  std::string ask(std::string_view bytes) {
    http.on_bytes(bytes);
    return read();
  }
  std::string read() {
    std::string bytes(wire.output.view());
    wire.output.clear();
    return bytes;
  }
  bool is_open() const { return wire.closing == Session::Closing::kNo; }

  Session wire;
  HttpConnection http;
};

class Http : public Conversation {};

TEST_F(Http, ReadsARequestThatComesByteByByte) {
  Browser browser(engine);
  const std::string request = post("ECHO hello\r\n");
  for (const char& byte : request.substr(0, request.size() - 1)) ASSERT_EQ(browser.ask({&byte, 1}), "");
  EXPECT_THAT(browser.ask("\n"), EndsWith("\r\n\r\n$5\r\nhello\r\n"));
}

TEST_F(Http, RefusesATrickledRequestFiveSecondsAfterItBegan) {
  Browser browser(engine);
  browser.ask("GET / HTTP/1.1\r\n");
  advance(HttpConnection::kMsToSendRequest - 1);
  EXPECT_EQ(browser.ask("A: b\r\n"), "");
  advance(1);
  EXPECT_THAT(browser.read(), StartsWith("HTTP/1.1 408"));
  advance(1000);
  EXPECT_FALSE(browser.is_open());
}

TEST_F(Http, RefusesALongHeadThatComesInPieces) {
  Browser browser(engine);
  std::string response = browser.ask("GET / HTTP/1.1\r\n");
  for (int i = 0; i < 40; ++i) response += browser.ask("A: " + std::string(1000, 'b') + "\r\n");
  EXPECT_THAT(response, StartsWith("HTTP/1.1 431"));
}

TEST_F(Http, ClosesSilentAndIdleConnections) {
  const Browser silent(engine);
  Browser idle(engine);
  idle.ask(kHealthCheck);
  advance(HttpConnection::kMsToSendRequest);
  EXPECT_FALSE(silent.is_open());
  EXPECT_TRUE(idle.is_open());
  advance(HttpConnection::kMsBetweenRequests);
  EXPECT_FALSE(idle.is_open());
}

TEST_F(Http, HoldsOneResponseForAPeerThatDoesNotRead) {
  Browser browser(engine);
  for (int i = 0; i < 3; ++i) browser.http.on_bytes(post("INCR n\r\n"));
  EXPECT_FALSE(browser.is_open());
  EXPECT_EQ(run("GET n"), R"("1")");
}

TEST_F(Http, ANewConnectionTakesThePlaceOfTheOldestIdleOne) {
  std::deque<Browser> browsers;
  browsers.emplace_back(engine).ask(post("BLPOP jobs 0\r\n"));
  while (browsers.size() < HttpConnection::kMostIdleConnections + 2) browsers.emplace_back(engine);
  EXPECT_TRUE(browsers[0].is_open());
  EXPECT_FALSE(browsers[1].is_open());
  EXPECT_THAT(browsers.back().ask(kHealthCheck), StartsWith("HTTP/1.1 200"));
}

TEST_F(Http, AWriteWaitsOutAPause) {
  Browser browser(engine);
  run("CLIENT PAUSE 100 WRITE");
  EXPECT_EQ(browser.ask(post("PING\r\nINCR n\r\n")), "");
  advance(200);
  EXPECT_THAT(browser.read(), EndsWith("+PONG\r\n:1\r\n"));
}

TEST_F(Http, ProtectedModeShutsOutOtherMachines) {
  Browser remote(engine, {.address = "192.0.2.1:5000", .is_local = false});
  EXPECT_THAT(remote.ask(post("SET k v\r\n")), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(remote.ask("GET /metrics HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"),
              HasSubstr("protected mode"));
  EXPECT_EQ(run("DBSIZE"), "0");
  run("CONFIG SET protected-mode no");
  EXPECT_THAT(remote.ask(kHealthCheck), StartsWith("HTTP/1.1 200"));
}

TEST(MetricLabels, AreAlwaysUtf8AndStayApart) {
  EXPECT_EQ(console::labels({{"a", "é\"\\\n"}, {"b", ""}}), R"(a="é\"\\\n",b="")");
  EXPECT_EQ(console::labels({{"a", "\xff"}}), R"(a="\"\\xff\"")");
  EXPECT_NE(console::labels({{"a", R"("\xff")"}}), console::labels({{"a", "\xff"}}));
}

}  // namespace
}  // namespace rk::test
