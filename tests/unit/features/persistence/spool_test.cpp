#include "features/persistence/snapshot/spool.hpp"

#include <future>

#include <unistd.h>

#include "redkite/base/memory/memory.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

class SpoolMemory : public ::testing::Test, public TestEngine {
 protected:
  std::unique_ptr<Spool> filled_spool() {
    std::unique_ptr<Spool> spool = Spool::open(engine.feature<Disk>(), 0);
    for (size_t count = 0; count < kPieces; ++count) spool->append(piece);
    return spool;
  }
  // The helper's queue of jobs does count.
  void expect_no_more_data() const { EXPECT_LT(memory::data_bytes(), data_bytes_before + kMb / 32); }

  static constexpr size_t kPieces = 8;
  const ScratchFolder folder;
  // The heap rounds this size up by a quarter.
  const std::string piece = std::string(kMb / 4 + 1, 'x');
  const size_t data_bytes_before = memory::data_bytes();
};

TEST_F(SpoolMemory, IsNotDataWhileItIsRead) {
  const std::unique_ptr<Spool> spool = filled_spool();
  size_t read_bytes = 0;
  while (!spool->empty() && !HasFailure()) {
    spool->read_some([&read_bytes](std::string_view bytes) { read_bytes += bytes.size(); });
    expect_no_more_data();
  }
  EXPECT_EQ(read_bytes, kPieces * piece.size());
}

TEST_F(SpoolMemory, IsNotDataWhileTheDiskStallsEvenOnceItIsDropped) {
  std::promise<void> disk_works;
  engine.feature<Disk>().write = [works = disk_works.get_future().share()](int fd, std::string_view bytes) {
    works.wait();
    return ::write(fd, bytes.data(), bytes.size());
  };
  const size_t used_before = memory::used_bytes();

  std::unique_ptr<Spool> spool = filled_spool();
  EXPECT_GE(memory::used_bytes(), used_before + kPieces * piece.size());
  expect_no_more_data();
  spool.reset();
  expect_no_more_data();
  disk_works.set_value();
}

}  // namespace
}  // namespace rk::test
