#include "support.hpp"

namespace rk {
namespace {

class TrustedNetworks : public ConfigTest {
 protected:
  void expect_trust(const char* networks, const Words& inside, const Words& outside) {
    ASSERT_EQ(set({"trusted-networks", networks}), "OK");
    for (const std::string& address : inside)
      EXPECT_TRUE(config->trusted_networks->contains(address)) << address;
    for (const std::string& address : outside)
      EXPECT_FALSE(config->trusted_networks->contains(address)) << address;
  }
};

TEST_F(TrustedNetworks, AreLoopbackByDefault) {
  EXPECT_EQ(get("trusted-networks"), "loopback");
  expect_trust("loopback", {"127.0.0.1", "127.255.0.9", "::1", "::ffff:127.0.0.1"},
               {"128.0.0.1", "10.0.0.1", "::2", "::", "::127.0.0.1", "", "localhost", "127.0.0.1/1"});
}

TEST_F(TrustedNetworks, PrivateEndsWhereThePublicAddressesBegin) {
  expect_trust("Private",
               {"10.9.8.7", "172.16.0.0", "172.31.255.255", "192.168.65.1", "100.64.0.1", "fd00::1",
                "fe80::1%eth0", "::ffff:172.17.0.1"},
               {"172.15.255.255", "172.32.0.0", "100.128.0.0", "192.0.2.1", "2001:db8::1", "::ffff:192.0.2.1",
                "127.0.0.1"});
}

TEST_F(TrustedNetworks, AnAddressMatchesInEitherSpellingButNotAcrossFamilies) {
  expect_trust("192.0.2.7, 2001:db8::/33 ::ffff:198.51.100.0/120",
               {"192.0.2.7", "::ffff:c000:207", "2001:db8:7fff::1", "198.51.100.200"},
               {"192.0.2.6", "2001:db8:8000::1", "198.51.101.0"});
  expect_trust("0.0.0.0/0", {"203.0.113.1"}, {"2001:db8::1"});
  expect_trust("::/0", {"2001:db8::1"}, {"203.0.113.1", "::ffff:203.0.113.1"});
  expect_trust("", {}, {"127.0.0.1"});
}

TEST_F(TrustedNetworks, ABadWordIsNamedAndChangesNothing) {
  for (const std::string word : {"10.0.0.0/33", "10.0.0.0/", "10.0.0.0/-1", "::/129", "10.0.0", "*", "lan"}) {
    EXPECT_THAT(set({"trusted-networks", "private " + word}), testing::HasSubstr('"' + word + '"'));
    EXPECT_EQ(get("trusted-networks"), "loopback");
  }
}

}  // namespace
}  // namespace rk
