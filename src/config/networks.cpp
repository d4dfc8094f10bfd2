// Settings that list networks: "loopback 10.1.0.0/16, fd00::/8 192.0.2.7".

#include <algorithm>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "config/words.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/values.hpp"

namespace rk {
namespace {

using Network = Networks::Network;

constexpr int kIpv6Bits = 128;
constexpr int kIpv4Bits = 32;
constexpr Network kAllOfIpv4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, kIpv6Bits - kIpv4Bits};

// The networks that a word stands for. Private ones are those that the internet does not route.
std::string_view spelt_out(std::string_view word) {
  if (equals_ignoring_case(word, "loopback")) return "127.0.0.0/8 ::1";
  if (equals_ignoring_case(word, "private"))
    return "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 169.254.0.0/16 fc00::/7 fe80::/10";
  return word;
}

// "address" or "address/bits".
std::optional<Network> to_network(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string address(text.substr(0, slash));
  const bool is_ipv4 = address.find(':') == std::string::npos;
  const int most_bits = is_ipv4 ? kIpv4Bits : kIpv6Bits;
  const int bits = slash == text.npos ? most_bits : to_number<int>(text.substr(slash + 1)).value_or(-1);
  if (bits < 0 || bits > most_bits || address.find('\0') != std::string::npos) return std::nullopt;

  Network network{kAllOfIpv4.address, kIpv6Bits - most_bits + bits};
  uint8_t* const bytes = &network.address[(kIpv6Bits - most_bits) / 8];
  if (inet_pton(is_ipv4 ? AF_INET : AF_INET6, address.c_str(), bytes) != 1) return std::nullopt;
  return network;
}

bool lies_within(const Network& inner, const Network& outer) {
  for (int bit = 0; bit < outer.prefix_bits; ++bit) {
    if (((inner.address[bit / 8] ^ outer.address[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return inner.prefix_bits >= outer.prefix_bits;
}

}  // namespace

bool Networks::contains(std::string_view address) const {
  const std::optional<Network> host = to_network(address.substr(0, address.find('%')));  // fe80::1%eth0
  return host && std::ranges::any_of(all, [&host](const Network& network) {
           // Whoever writes ::/0 means all of IPv6, and not the IPv4 addresses that are mapped into it.
           return lies_within(*host, network) &&
                  lies_within(*host, kAllOfIpv4) == lies_within(network, kAllOfIpv4);
         });
}

template <>
SettingError parse_value<Networks>(std::string_view text, const Domain&, Networks& value) {
  Networks networks;
  for (const std::string_view word : split_at(text, " ,")) {
    for (const std::string_view part : split_at(spelt_out(word), " ")) {
      const std::optional<Network> network = to_network(part);
      if (!network) {
        return fmt::format("{} is not an IP address, a network such as 10.0.0.0/8, 'loopback' or 'private'",
                           quote(word));
      }
      networks.all.push_back(*network);
    }
    append_word(networks.written, word);
  }
  value = std::move(networks);
  return {};
}
template <>
std::string print_value<Networks>(const Networks& value) {
  return value.written;
}

}  // namespace rk
