#include "redkite/base/status.hpp"

#include <vector>

#include <gtest/gtest.h>

#include "redkite/base/errors.hpp"

namespace rk {
namespace {

static_assert(sizeof(Status) == sizeof(void*));

TEST(Statuses, ALaterFailureLeavesAHeldOneAlone) {
  std::vector<Status> held;
  held.reserve(100);
  for (int i = 0; i < 100; ++i) held.push_back(fail("ERR number {}", i));
  for (int i = 0; i < 100; ++i) EXPECT_EQ(held[i].error().text, fmt::format("ERR number {}", i));
}

TEST(Statuses, AnErrorLivesWhileAnyStatusHoldsIt) {
  Status first = fail("ERR first\r\n");
  Status copy = first;
  const Status from_error = first.error();
  first = fail("ERR after {}", first.error().text);
  copy = kOk;
  EXPECT_EQ(from_error.error().text, "ERR first");
  EXPECT_EQ(first.error().text, "ERR after ERR first");
}

TEST(Statuses, TryPassesAFailureUp) {
  const auto parse = []() -> Result<int> { return fail("ERR bad {}", 7); };
  const auto twice = [&]() -> Result<int> { return 2 * RK_TRY(parse()); };
  const Status status = twice().status();
  EXPECT_EQ(status.error().text, "ERR bad 7");
}

TEST(Statuses, AConstantErrorIsNotCopied) {
  const Status status = err::kSyntax;
  EXPECT_EQ(&status.error(), &err::kSyntax);
}

}  // namespace
}  // namespace rk
