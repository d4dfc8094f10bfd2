#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using HyperLogLogCommands = Conversation;

TEST_F(HyperLogLogCommands, PfcountReplicatesOnlyWhenItStoresAnEstimate) {
  for (const char* line : {"PFADD h a", "PFADD h a", "PFCOUNT h h", "PFCOUNT h"}) run(line);
  EXPECT_EQ(run("PFCOUNT h"), "1");

  EXPECT_THAT(events(), ElementsAre("pfadd h"));
  EXPECT_THAT(replicated(), ElementsAre("PFADD h a", "PFCOUNT h"));
}

}  // namespace
}  // namespace rk::test
