// Network addresses as text.
#pragma once

#include <string_view>

namespace rk {

// The host of "host:port" or "[ipv6]:port".
constexpr std::string_view host_of(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace rk
