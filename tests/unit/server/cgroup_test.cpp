#include "server/process/cgroup.hpp"

#include <fstream>

#include <gtest/gtest.h>

namespace rk {
namespace {

// A made-up /proc and /sys.
class CgroupFiles : public testing::Test {
 protected:
  void SetUp() override {
    std::string path = testing::TempDir() + "redkite-cgroup-XXXXXX";
    ASSERT_NE(mkdtemp(path.data()), nullptr);
    root = path;
  }
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& name, std::string_view text) {
    create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }

  std::filesystem::path root;
};

TEST_F(CgroupFiles, NoFilesMeanNoLimit) { EXPECT_EQ(cgroup_limit_bytes(root), std::nullopt); }

TEST_F(CgroupFiles, Version2TakesTheLowestLimitOnTheWayUp) {
  write("proc/self/cgroup", "0::/pods/one:a/app");
  write("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("sys/fs/cgroup/pods/one:a/app/memory.max", "max");
  write("sys/fs/cgroup/pods/other/memory.max", "1000");
  EXPECT_EQ(cgroup_limit_bytes(root), std::nullopt);
  write("sys/fs/cgroup/pods/one:a/memory.max", "3000");
  EXPECT_EQ(cgroup_limit_bytes(root), 3000);
  write("sys/fs/cgroup/pods/memory.max", "2000");
  EXPECT_EQ(cgroup_limit_bytes(root), 2000);
}

TEST_F(CgroupFiles, AContainerWithItsOwnNamespaceIsAtTheTop) {
  write("proc/self/cgroup", "0::/");
  write("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw");
  write("sys/fs/cgroup/memory.max", "5000");
  EXPECT_EQ(cgroup_limit_bytes(root), 5000);
  write("proc/self/cgroup", "0::/../elsewhere");
  EXPECT_EQ(cgroup_limit_bytes(root), std::nullopt);
}

TEST_F(CgroupFiles, Version1WinsWhereBothAreMountedAndHeedsHiddenParents) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/x\n4:memory:/system.slice/a\\x2db\n0::/");
  write("proc/self/mountinfo",
        "39 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "40 36 0:35 /x /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "41 36 0:36 /system.slice/a\\134x2db /sys/fs/cgroup/memory ro master:9 - cgroup cgroup rw,memory");
  write("sys/fs/cgroup/unified/memory.max", "1");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000");
  EXPECT_EQ(cgroup_limit_bytes(root), 7000);
  write("sys/fs/cgroup/memory/memory.stat", "cache 5\nhierarchical_memory_limit 6000");
  EXPECT_EQ(cgroup_limit_bytes(root), 6000);
}

}  // namespace
}  // namespace rk
