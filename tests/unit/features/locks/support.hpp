#pragma once

#include "conversation/conversation.hpp"

namespace rk::test {

// The clock stands still in most tests, so tokens count up from its time.
inline std::string token(int64_t offset) { return std::to_string(FakeClock::kStart * 1000 + offset); }
inline std::string at(int64_t ms) { return std::to_string(FakeClock::kStart + ms); }

class LockCommands : public Conversation {
 protected:
  Client& waiting(std::string_view line) {
    Client& client = connect();
    EXPECT_EQ(client.run(line), kBlocked);
    return client;
  }
  Client& subscriber(const std::string& channel) {
    Client& client = connect();
    client.run("SUBSCRIBE " + channel);
    return client;
  }
  std::string owner() { return run("HGET k owner"); }
};

}  // namespace rk::test
