// A conversation that can read the replies of the commands that give figures by key family.
#pragma once

#include <fmt/format.h>

#include "conversation/conversation.hpp"

namespace rk::test {

class InsightConversation : public Conversation {
 protected:
  explicit InsightConversation(std::string_view settings = "") : Conversation(settings) { stop_recording(); }

  // Waits for the census, if there is one.
  std::string ask(std::string_view command) {
    std::string reply = asker.run(command);
    for (int turn = 0; reply == kBlocked && turn < 10'000; ++turn) {
      end_turn();
      reply = asker.next_reply();
    }
    return reply;
  }

  // In the command, {0} is a number from `first` on.
  void repeat(int count, std::string_view command, int first = 0) {
    for (int i = first; i < first + count; ++i) run(fmt::format(fmt::runtime(command), i));
  }

  // -1 if the reply lacks the family.
  static int64_t figure(const std::string& stats, std::string_view family, std::string_view name) {
    const size_t row = stats.find(fmt::format(R"(["family", "{}", )", family));
    if (row == std::string::npos) return -1;
    const std::string label = fmt::format(R"("{}", )", name);
    return std::stoll(stats.substr(stats.find(label, row) + label.size()));
  }

  // The text that follows each `"name", ` in a reply.
  static std::vector<std::string> each(const std::string& reply, std::string_view name) {
    const std::string label = fmt::format(R"("{}", ")", name);
    std::vector<std::string> texts;
    for (size_t at = reply.find(label); at != std::string::npos; at = reply.find(label, at)) {
      at += label.size();
      texts.push_back(reply.substr(at, reply.find('"', at) - at));
    }
    return texts;
  }

  Client& asker = connect();
};

}  // namespace rk::test
