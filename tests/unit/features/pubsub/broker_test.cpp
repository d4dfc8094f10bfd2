#include "features/pubsub/broker.hpp"

#include <random>
#include <set>

#include "conversation/conversation.hpp"
#include "redkite/base/glob.hpp"

namespace rk::test {
namespace {

class Pubsub : public Conversation {};

TEST_F(Pubsub, EachSubscriberGetsTheMessageInItsOwnProtocol) {
  Client& old_client = connect();
  Client& new_client = connect();
  new_client.run("HELLO 3");
  EXPECT_EQ(old_client.run("SUBSCRIBE news"), R"(["subscribe", "news", 1])");
  EXPECT_EQ(new_client.run("SUBSCRIBE news"), R"(>["subscribe", "news", 1])");

  EXPECT_EQ(run("PUBLISH news hi"), "2");

  EXPECT_EQ(old_client.next_reply(), R"(["message", "news", "hi"])");
  EXPECT_EQ(new_client.next_reply(), R"(>["message", "news", "hi"])");
}

TEST_F(Pubsub, AMessageMeetsEveryPatternThatMatches) {
  std::mt19937 random(1);
  const auto word = [&random](std::string_view letters) {
    std::string text(1 + random() % 5, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    return text;
  };
  Client& listener = connect();
  std::set<std::string> patterns;
  for (int round = 0; round < 2000; ++round) {
    const std::string pattern = word("aabbc*?[]");
    const bool is_new = patterns.insert(pattern).second;
    if (!is_new) patterns.erase(pattern);
    listener.run((is_new ? "PSUBSCRIBE " : "PUNSUBSCRIBE ") + pattern);
    const std::string channel = word("abc");
    const auto matches = [&channel](const std::string& each) { return glob_matches(each, channel); };
    ASSERT_EQ(run("PUBLISH " + channel + " hi"), std::to_string(std::ranges::count_if(patterns, matches)));
    while (listener.next_reply() != kBlocked) {
    }
  }
}

TEST_F(Pubsub, PublishingIsJournaledOnlyForReplicas) {
  run("PUBLISH news unrecorded");
  engine.feature<Broker>().has_replicas = true;
  run("PUBLISH news hi");
  run("SPUBLISH shard hi");
  EXPECT_THAT(replicated(), ElementsAre("PUBLISH news hi", "SPUBLISH shard hi"));
}

TEST_F(Pubsub, AMessageToOneselfNeverLandsInsideAReply) {
  for (const char* line : {"HELLO 3", "SUBSCRIBE news", "MULTI", "PUBLISH news hi", "PING"}) run(line);
  EXPECT_EQ(run("EXEC"), "[1, +PONG]");
  EXPECT_EQ(run("PING"), R"(>["message", "news", "hi"])");
}

TEST_F(Pubsub, ConfirmationsAndMessagesPassClientReplyOff) {
  Client& quiet = connect();
  quiet.run("CLIENT REPLY OFF");
  EXPECT_EQ(quiet.run("PSUBSCRIBE n*"), R"(["psubscribe", "n*", 1])");
  run("PUBLISH news hi");
  EXPECT_EQ(quiet.next_reply(), R"(["pmessage", "n*", "news", "hi"])");
}

TEST_F(Pubsub, AClientThatLeavesIsForgotten) {
  Client& subscriber = connect();
  for (const char* line : {"SUBSCRIBE a", "PSUBSCRIBE b", "SSUBSCRIBE c"}) subscriber.run(line);
  EXPECT_THAT(run("CLIENT LIST TYPE pubsub"), HasSubstr("sub=1 psub=1 ssub=1"));
  EXPECT_THAT(run("INFO"), HasSubstr("pubsub_clients:1"));

  subscriber.disconnect();

  EXPECT_THAT(run("INFO"), HasSubstr("pubsub_channels:0\r\npubsub_patterns:0\r\npubsubshard_channels:0"));
  EXPECT_FALSE(engine.feature<Broker>().has_audience());
}

TEST_F(Pubsub, MessagesFollowRandomSubscribingAndUnsubscribing) {
  std::vector<Client*> clients(8);
  for (Client*& client : clients) client = &connect();
  std::map<std::string, std::set<Client*>> model;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose.
  for (int step = 0; step < 1000; ++step) {
    Client* client = clients[random() % clients.size()];
    const std::string channel = std::to_string(random() % 3);
    const bool joins = random() % 2 == 0;
    client->run_words({joins ? "SUBSCRIBE" : "UNSUBSCRIBE", channel});
    joins ? static_cast<void>(model[channel].insert(client))
          : static_cast<void>(model[channel].erase(client));

    ASSERT_EQ(run_words({"PUBLISH", channel, "m"}), std::to_string(model[channel].size()));
    for (Client* each : clients) ASSERT_EQ(each->next_reply() != kBlocked, model[channel].contains(each));
  }
}

TEST_F(Pubsub, AnExpiredEventComesOnTimeForAKeyThatNobodyReads) {
  Client& subscriber = connect();
  subscriber.run("SUBSCRIBE __keyevent@0__:expired");
  run("CONFIG SET notify-keyspace-events Ex");
  run("SET k v PX 1000");

  advance(999);
  EXPECT_EQ(subscriber.next_reply(), kBlocked);
  advance(50);
  EXPECT_EQ(subscriber.next_reply(), R"(["message", "__keyevent@0__:expired", "k"])");
}

}  // namespace
}  // namespace rk::test
