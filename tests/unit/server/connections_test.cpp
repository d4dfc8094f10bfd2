// Real connections on socket pairs, served one turn at a time.

#include "server/net/connections.hpp"

#include <array>

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "conversation/conversation.hpp"
#include "redkite/base/system_call.hpp"
#include "redkite/engine/call.hpp"

namespace rk::test {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

class Sockets : public Conversation {
 protected:
  // The client's end.
  struct Remote {
    int fd;
    int servers_fd;
    uint64_t id;
  };

  ~Sockets() override {
    for (const int fd : open_) close(fd);
  }

  Remote dial() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()));
    open_.push_back(ends[0]);
    connections.accept({.address = "pair:0", .fd = ends[1], .is_unix = true}, nullptr);
    return {.fd = ends[0], .servers_fd = ends[1], .id = engine.sessions().rbegin()->first};
  }
  void hang_up(const Remote& remote) {
    std::erase(open_, remote.fd);
    close(remote.fd);
  }
  bool is_connected(const Remote& remote) const { return engine.find_session(remote.id) != nullptr; }

  // Returns whether the server has come to rest.
  bool serve() {
    int quiet_turns = 0;
    for (int turn = 0; turn < 20 && quiet_turns < 2; ++turn) {
      const bool busy = connections.turn(Poller::kNoWait) || connections.has_waiting_input();
      quiet_turns = busy ? 0 : quiet_turns + 1;
    }
    return quiet_turns == 2;
  }
  // Returns how much it could send before the server stopped reading.
  size_t send(const Remote& remote, std::string_view bytes) {
    size_t sent = 0;
    while (sent < bytes.size()) {
      const ssize_t count = ::send(remote.fd, &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
      if (count < 0) break;
      sent += count;
      serve();
    }
    return sent;
  }
  // Reads until nothing more comes.
  std::string receive(const Remote& remote) {
    std::string bytes;
    std::vector<char> room(kMegabyte);
    while (true) {
      serve();
      const ssize_t count = read(remote.fd, room.data(), room.size());
      if (count <= 0) return bytes;
      bytes.append(room.data(), count);
    }
  }

  static std::string repeated(std::string_view text, size_t count) {
    std::string all;
    for (size_t i = 0; i < count; ++i) all += text;
    return all;
  }
  static std::string bulk(std::string_view text) { return fmt::format("${}\r\n{}\r\n", text.size(), text); }

  Connections connections{engine};
  const std::string long_set = "*3\r\n" + bulk("SET") + bulk("k") + bulk(std::string(4000, 'v'));

 private:
  std::vector<int> open_;
};

TEST_F(Sockets, OneThatIsClosedIsSilentThoughItsFileIsStillHeld) {
  const Remote remote = dial();
  const int held = dup(remote.servers_fd);

  send(remote, "QUIT\r\n");
  send(remote, "PING\r\n");

  epoll_event event{};
  EXPECT_EQ(epoll_wait(connections.poller().fd(), &event, 1, 0), 0);
  close(held);
}

TEST_F(Sockets, RequestsOfOneTurnRunInTheOrderInWhichTheyCame) {
  const std::vector<std::string> requests = {
      "APPEND k a\r\n", "APPEND k b\r\n", "APPEND k c\r\nAPPEND k d\r\n", "APPEND k e\r\n",
      "APPEND k f\r\n", "APPEND k g\r\n", "APPEND k h\r\nAPPEND k",       "APPEND k i\r\n"};
  std::vector<Remote> remotes;
  for (const std::string& request : requests) {
    remotes.push_back(dial());
    ASSERT_EQ(write(remotes.back().fd, request.data(), request.size()), std::ssize(request));
  }

  connections.turn(Poller::kNoWait);

  EXPECT_EQ(run("GET k"), "\"abcdefghi\"");
  EXPECT_EQ(receive(remotes.back()), ":9\r\n");
}

TEST_F(Sockets, ALongCommandServesTheRequestsThatWereReadAfterIt) {
  const Remote slow = dial();
  const Remote lone = dial();
  const Remote pipelined = dial();
  std::string served_meanwhile;
  const Subscription<&Hooks::before_run> on_run(engine.hooks.before_run, [&](Call& call) {
    if (call.session().id != slow.id) return;
    engine.hooks.serve_meanwhile();
    served_meanwhile = PlainEntry(*engine.keyspace.find_stored(0, "k"))->value();
  });
  for (const auto& [remote, request] : {std::pair<Remote, std::string_view>{slow, "ECHO slow\r\n"},
                                        {lone, "APPEND k a\r\n"},
                                        {pipelined, "APPEND k b\r\nAPPEND k c\r\n"}})
    ASSERT_EQ(write(remote.fd, request.data(), request.size()), std::ssize(request));

  EXPECT_EQ(receive(slow), bulk("slow"));
  EXPECT_EQ(served_meanwhile, "abc");
  EXPECT_EQ(receive(pipelined), ":2\r\n:3\r\n");
}

TEST_F(Sockets, OneThatEpollRefusesCostsOnlyItself) {
  const Remote other = dial();
  const Remote unlucky = dial();
  const size_t before = engine.sessions().size();

  connections.accept({.address = "file:0", .fd = open("/dev/null", O_RDWR | O_CLOEXEC), .is_unix = true},
                     nullptr);
  EXPECT_EQ(engine.sessions().size(), before);

  // Behind the poller's back, so that its next change fails.
  run("CLIENT PAUSE 1000 WRITE");
  send(unlucky, "SET k v\r\n");
  checked(epoll_ctl(connections.poller().fd(), EPOLL_CTL_DEL, unlucky.servers_fd, nullptr));
  engine.find_session(unlucky.id)->reading_paused = true;
  engine.find_session(unlucky.id)->wake();
  serve();
  EXPECT_FALSE(is_connected(unlucky));

  send(other, "PING\r\n");
  EXPECT_EQ(receive(other), "+PONG\r\n");
}

TEST_F(Sockets, APostponedClientIsNotReadAndLosesNothing) {
  const Remote writer = dial();
  const std::string load = repeated(long_set, 1000);
  run("CLIENT PAUSE 1000 WRITE");

  const size_t sent = send(writer, load);
  EXPECT_LT(engine.find_session(writer.id)->input.size(), 100'000);
  EXPECT_TRUE(serve());

  run("CLIENT UNPAUSE");
  serve();
  EXPECT_EQ(send(writer, std::string_view(load).substr(sent)), load.size() - sent);
  EXPECT_EQ(receive(writer), repeated("+OK\r\n", 1000));
}

TEST_F(Sockets, ABlockedClientThatIsNoLongerReadIsSeenToGo) {
  const Remote waiter = dial();
  send(waiter, "BLPOP jobs 0\r\n");

  EXPECT_LT(send(waiter, repeated(long_set, 6000)), 20 * kMegabyte);
  hang_up(waiter);
  serve();

  EXPECT_FALSE(is_connected(waiter));
  run("RPUSH jobs a");
  EXPECT_EQ(run("LLEN jobs"), "1");
}

TEST_F(Sockets, APostponedClientThatIsResetIsSeenToGo) {
  const Remote writer = dial();
  run("CLIENT PAUSE 1000 WRITE");
  send(writer, "PING\r\n" + repeated(long_set, 1000));

  hang_up(writer);  // With a reply unread, which makes it a reset.
  serve();

  EXPECT_FALSE(is_connected(writer));
  EXPECT_EQ(engine.dispatcher.postponed_count(), 0);
}

TEST_F(Sockets, AClientThatHasFinishedSendingStillHasItsPostponedWritesRun) {
  const Remote brief = dial();
  const Remote lengthy = dial();
  const Remote gone = dial();
  run("CLIENT PAUSE 1000 WRITE");
  send(brief, "INCR a\r\n");
  send(lengthy, repeated(long_set, 25));
  send(gone, "INCR b\r\n");
  shutdown(brief.fd, SHUT_WR);
  shutdown(lengthy.fd, SHUT_WR);
  hang_up(gone);
  EXPECT_TRUE(serve());

  run("CLIENT UNPAUSE");

  EXPECT_EQ(receive(brief), ":1\r\n");
  EXPECT_EQ(receive(lengthy), repeated("+OK\r\n", 25));
  EXPECT_EQ(run("GET b"), "\"1\"");
  for (const Remote& remote : {brief, lengthy, gone}) EXPECT_FALSE(is_connected(remote));
}

TEST_F(Sockets, AClientMayWriteAWholePipelineBeforeItReads) {
  const Remote remote = dial();
  const std::string text = bulk(std::string(4000, 'e'));
  const std::string pipeline = repeated("*2\r\n" + bulk("ECHO") + text, 2000);

  EXPECT_EQ(send(remote, pipeline), pipeline.size());

  EXPECT_TRUE(receive(remote) == repeated(text, 2000));
}

TEST_F(Sockets, LentStringsArriveWholeAndInOrder) {
  const Remote remote = dial();
  const std::string first = repeated("first ", 30'000);
  const std::string second = repeated("second ", 30'000);
  run_words({"MSET", "a", first, "b", second, "c", "short"});

  send(remote, "MGET" + repeated(" a c b", 40) + "\r\nGET a\r\n");
  run("SETRANGE b 0 changed");

  EXPECT_TRUE(receive(remote) ==
              "*120\r\n" + repeated(bulk(first) + bulk("short") + bulk(second), 40) + bulk(first));
}

TEST_F(Sockets, TheSoftOutputLimitGoesByElapsedTime) {
  const Remote remote = dial();
  run("SETRANGE k 4000000 x");
  run("CONFIG SET client-output-buffer-limit 'normal 0 1kb 10'");
  send(remote, "GET k\r\n");

  clock.step_ms += 3'600'000;
  advance(5000);
  EXPECT_TRUE(is_connected(remote));
  clock.step_ms -= 7'200'000;
  advance(7000);
  EXPECT_FALSE(is_connected(remote));
}

TEST_F(Sockets, TheSoftOutputLimitForgetsAReplyThatWasRead) {
  const Remote remote = dial();
  const std::string value(2000, 'v');
  run_words({"SET", "k", value});
  run("CONFIG SET client-output-buffer-limit 'normal 0 1kb 10'");
  for (int round = 0; round < 2; ++round) {
    send(remote, "GET k\r\n");
    EXPECT_TRUE(receive(remote) == bulk(value)) << round;
    advance(12'000);
  }
}

TEST_F(Sockets, MaxmemoryClientsCountsLentStrings) {
  const Remote hoarder = dial();
  const Remote modest = dial();
  run("SETRANGE k 1000000 x");
  run("CONFIG SET maxmemory-clients 4mb");
  send(hoarder, "MGET k k k k k k\r\n");
  send(modest, "GET k\r\n");

  advance(200);

  EXPECT_FALSE(is_connected(hoarder));
  EXPECT_TRUE(is_connected(modest));
}

}  // namespace
}  // namespace rk::test
