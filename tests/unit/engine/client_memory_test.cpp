// What clients hold is transient: it evicts nothing, has bounds of its own, and goes when they are done.

#include <random>

#include "conversation/conversation.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/call.hpp"
#include "types/string/string.hpp"

namespace rk::test {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMegabyte = size_t{1} << 20;

std::string noise(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string encoded(const Words& words) {
  Buffer bytes;
  write_command(bytes, std::vector<std::string_view>(words.begin(), words.end()));
  return std::string(bytes.view());
}

// `first`, then `each` many times with a number in place of "#", then `last`.
Words repeating(Words first, const Words& each, const Words& last = {}) {
  for (int i = 0; i < 20'000; ++i) {
    for (const std::string& word : each) first.push_back(word == "#" ? std::to_string(i) : word);
  }
  first.insert(first.end(), last.begin(), last.end());
  return first;
}

class ClientMemory : public Conversation {
 protected:
  // The fixture's own records would count as data.
  size_t data_bytes() {
    events();
    replicated();
    return memory::data_bytes();
  }
  void leave_room(size_t bytes, std::string_view policy) {
    run(fmt::format("CONFIG SET maxmemory-policy {} maxmemory {}", policy, data_bytes() + bytes));
  }
  void send(Client& client, std::string_view bytes) {
    engine.dispatcher.receive(client.session(), bytes);
    end_turn();
  }
  // Unlike `run_words`, it makes no copy that would count as data.
  std::string ask(Client& client, std::string_view request) {
    send(client, request);
    return client.next_reply();
  }
};

TEST_F(ClientMemory, WhatClientsHoldEvictsNothing) {
  const std::string value = noise(kMegabyte);
  const std::vector<std::string> requests = {
      encoded({"SET", "unfinished", value}).substr(0, kMegabyte),
      encoded({"ECHO", value}),
      encoded({"MULTI"}) + encoded(repeating({"MGET"}, {"#"})) + encoded({"ECHO", value}),
      encoded({"BLPOP", value, "0"}),
      encoded(repeating({"BLPOP"}, {"#"}, {"0"})),
      encoded({"WATCH", value}),
      encoded({"SUBSCRIBE", value})};
  run("CONFIG SET slowlog-log-slower-than -1");
  run("SET k v");
  leave_room(kMegabyte / 2, "allkeys-lru");

  for (const std::string& request : requests) {
    send(connect(), request);
    ASSERT_EQ(run("SET other v"), "+OK") << request.substr(0, 30);
    ASSERT_EQ(run("DBSIZE"), "2") << request.substr(0, 30);
  }

  const std::string info = run("INFO memory");
  const std::string_view name = "mem_not_counted_for_evict:";
  EXPECT_GT(std::stoull(info.substr(info.find(name) + name.size())), 6 * kMegabyte);
}

TEST_F(ClientMemory, LargeRequestsLeaveNothingBehind) {
  const std::string huge = noise(kMegabyte);
  const std::vector<std::vector<Words>> conversations = {
      {repeating({"MGET"}, {"#"})},
      {{"MULTI"}, repeating({"MGET"}, {"#"}), {"EXEC"}},
      {repeating({"BITFIELD", "k"}, {"GET", "u8", "#"})},
      {repeating({"XADD", "k", "*"}, {"#", "v"})},
      {repeating({"HSET", "k"}, {"#", "v"})},
      {repeating({"WATCH"}, {"#"}), {"UNWATCH"}},
      {repeating({"SUBSCRIBE"}, {"#"}), {"RESET"}},
      {repeating({"BLPOP"}, {"#"}, {"0.01"})},
      {{"SET", huge, "v", "PX", "1"}},
      {{"EVAL", "local t = {} for i = 1, 7000 do t[i] = i end redis.call('MGET', unpack(t))", "0"}}};
  Client& listener = connect();
  Client& client = connect();
  run("CONFIG SET notify-keyspace-events KEA");
  run("EVAL 'return 1' 0");
  listener.run("SUBSCRIBE unrelated");
  const auto settled_bytes = [&] {
    run("FLUSHALL SYNC");
    run("MEMORY PURGE");
    data_bytes();
    Buffer::drop_spares();
    return memory::used_bytes();
  };

  for (const std::vector<Words>& conversation : conversations) {
    const size_t before = settled_bytes();
    for (const Words& words : conversation) {
      send(client, encoded(words));
      advance(20);
      client.session().output.release();
    }
    EXPECT_LT(settled_bytes(), before + 64'000) << conversation[0][0];
  }
}

TEST_F(ClientMemory, ATransactionCannotQueueMoreThanWouldFit) {
  constexpr size_t kValueBytes = 100'000;
  const std::string append = encoded({"APPEND", "k", noise(kValueBytes)});
  Client& client = connect();
  for (const char* policy : {"noeviction", "allkeys-lru"}) {
    leave_room(kMegabyte, policy);
    const size_t most = std::string_view(policy) == "noeviction" ? kMegabyte : *config->maxmemory;
    client.run("MULTI");
    size_t queued = 0;
    while (queued <= most && ask(client, append) == "+QUEUED") queued += kValueBytes;

    EXPECT_LE(queued, most);
    EXPECT_GT(queued, most - 2 * kValueBytes);
    EXPECT_THAT(client.run("EXEC"), StartsWith("-EXECABORT"));
  }
}

TEST_F(ClientMemory, ATransactionHasTheRoomThatAFlushIsAboutToFree) {
  const std::string value = noise(10'000);
  for (int i = 0; i < 200; ++i) run_words({"SET", std::to_string(i), value});
  leave_room(1000, "noeviction");
  Client& client = connect();

  engine.dispatcher.receive(client.session(),
                            "FLUSHALL ASYNC\r\nMULTI\r\n" + encoded({"SET", "k", value}) + "EXEC\r\n");
  end_turn();

  for (const char* reply : {"+OK", "+OK", "+QUEUED", "[+OK]"}) EXPECT_EQ(client.next_reply(), reply);
}

TEST_F(ClientMemory, TransactionsThatEachFitCannotPassTheLimitTogether) {
  const std::string append = encoded({"APPEND", "k", noise(700'000)});
  Client& first = connect();
  Client& second = connect();
  leave_room(kMegabyte, "volatile-lru");
  for (Client* client : {&first, &second}) {
    client->run("MULTI");
    ASSERT_EQ(ask(*client, append), "+QUEUED");
  }

  EXPECT_EQ(first.run("EXEC"), "[700000]");
  data_bytes();
  EXPECT_THAT(second.run("EXEC"), StartsWith("-EXECABORT Transaction discarded because of: OOM"));
}

TEST_F(ClientMemory, AWriteLargerThanTheLimitIsRefusedAndEvictsNothing) {
  run("SET k v");
  leave_room(kMegabyte, "allkeys-lru");
  Client& client = connect();
  Buffer request;
  write_command(request, std::array<std::string_view, 3>{"SET", "huge", noise(*config->maxmemory + 1)});

  send(client, request.view());

  EXPECT_THAT(client.next_reply(), StartsWith("-OOM"));
  EXPECT_EQ(run("KEYS *"), R"(["k"])");
}

class LongReplies : public ClientMemory {
 protected:
  LongReplies() { run_words({"SET", "k", value}); }

  const std::string value = noise(kMegabyte);
  const std::string quoted = '"' + value + '"';
  Client& reader = connect();
};

TEST_F(LongReplies, SlowReadersShareOneCopyThatNoWriteDisturbs) {
  const size_t before = memory::used_bytes();
  std::vector<Client*> readers;
  for (int i = 0; i < 20; ++i) send(*readers.emplace_back(&connect()), "GET k\r\n");
  EXPECT_LT(memory::used_bytes(), before + kMegabyte);

  run("SETRANGE k 10 changed");
  run("DEL k");

  for (Client* each : readers) EXPECT_TRUE(each->next_reply() == quoted);
}

TEST_F(LongReplies, ATransactionAnswersWithEachValueAsItThenWas) {
  for (const char* line : {"MULTI", "GET k", "APPEND k x", "MGET k absent", "GETDEL k"}) reader.run(line);

  const std::string longer = '"' + value + "x\"";
  EXPECT_TRUE(reader.run("EXEC") ==
              fmt::format("[{0}, {1}, [{2}, nil], {2}]", quoted, kMegabyte + 1, longer));
}

TEST_F(LongReplies, AHeaderThatIsWrittenLaterGoesBeforeThem) {
  static constexpr auto kTwice = [](Call& call) -> Status {
    Reply& reply = call.reply();
    const Reply::Open open = reply.open();
    for (int i = 0; i < 2; ++i) reply.bulk(RK_TRY(call.read<String>("k"))->view());
    return reply.close(open, 2);
  };
  static constexpr Command kRows[] = {{"twice", kTwice, exactly(1), kRead, {}, "", ""}};
  engine.commands.add(Group::kString, kRows);
  for (const char* line : {"MULTI", "GET k", "TWICE"}) reader.run(line);

  send(reader, "EXEC\r\n");

  EXPECT_EQ(reader.session().output.loan_count(), 3);
  EXPECT_TRUE(reader.next_reply() == fmt::format("[{0}, [{0}, {0}]]", quoted));
}

TEST_F(LongReplies, ASkippedReplyIsDropped) {
  send(reader, "PING\r\nCLIENT REPLY SKIP\r\nGET k\r\nECHO after\r\n");

  EXPECT_EQ(reader.session().output.view(), "+PONG\r\n$5\r\nafter\r\n");
  EXPECT_EQ(reader.session().output.loan_count(), 0);
}

TEST_F(LongReplies, TheyCountTowardsTheClientsLimits) {
  send(reader, "MGET k k\r\n");
  Session& session = reader.session();

  EXPECT_THAT(run(fmt::format("CLIENT LIST ID {}", session.id)),
              HasSubstr(fmt::format(" oll=2 omem={} ", session.output.size())));
  EXPECT_GT(session.buffer_bytes(), 2 * kMegabyte);
  run("CONFIG SET client-output-buffer-limit 'normal 2mb 0 0'");
  session.enforce_output_limit();
  EXPECT_EQ(session.closing, Session::Closing::kNow);
}

}  // namespace
}  // namespace rk::test
