#include "redkite/resp/request_parser.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "redkite/resp/writer.hpp"

namespace rk {
namespace {

constexpr RequestLimits kLimits{.max_bulk_bytes = 1 << 20};

TEST(RequestParser, ReadsWhatWasWrittenHoweverItIsCut) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& words) {
    const std::vector<std::string_view> views(words.begin(), words.end());
    Buffer request;
    write_command(request, views);
    RequestParser parser;
    ParseProgress progress;
    for (size_t size = 1; size < request.size(); size += *rc::gen::inRange(1, 9)) {
      const auto outcome = parser.parse(request.view().substr(0, size), kLimits, progress);
      RC_ASSERT(outcome.size == 0U && outcome.status.ok() && parser.words().empty());
    }
    RC_ASSERT(parser.parse(request.view(), kLimits, progress).size == request.size());
    RC_ASSERT(std::ranges::equal(parser.words(), views));
  }));
}

TEST(RequestParser, NamesEachKindOfMalformedRequest) {
  const std::pair<std::string, const char*> cases[] = {
      {"*x\r\n", "invalid multibulk length"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n$-1\r\n", "invalid bulk length"},
      {"*1\r\n$01\r\n", "invalid bulk length"},
      {"*1\r\n$2000000\r\n", "invalid bulk length"},
      {"*" + std::string(70'000, '1'), "too big mbulk count string"},
      {std::string(70'000, 'a'), "too big inline request"},
      {"get \"a\n", "unbalanced quotes in request"},
  };
  for (const auto& [bytes, reason] : cases) {
    ParseProgress progress;
    const Status status = RequestParser().parse(bytes, kLimits, progress).status;
    ASSERT_FALSE(status.ok()) << reason;
    EXPECT_EQ(status.error().text, std::string("ERR Protocol error: ") + reason);
  }
}

}  // namespace
}  // namespace rk
