#include "features/console/http/origin.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <arpa/inet.h>
#include <unistd.h>

#include "features/console/settings.hpp"
#include "redkite/base/text.hpp"

namespace rk::http {
namespace {

// Any port will do, since a container's published port or a tunnel may have another number than ours.
std::string_view without_port(std::string_view authority) {
  const size_t last = authority.find_last_not_of("0123456789");
  return last != std::string_view::npos && authority[last] == ':' ? authority.substr(0, last) : authority;
}

bool is_ip_address(std::string_view host) {
  const bool is_v6 = host.starts_with('[') && host.ends_with(']');
  const std::string address(is_v6 ? host.substr(1, host.size() - 2) : host);
  in6_addr ignored{};
  return inet_pton(is_v6 ? AF_INET6 : AF_INET, address.c_str(), &ignored) == 1;
}

std::string machine_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Any IP address is ours: no DNS server has a say in it, and behind NAT we do not know the one that was used.
bool is_ours(std::string_view host, const Config& config) {
  const auto is_host = [host](std::string_view name) { return equals_ignoring_case(name, host); };
  return is_ip_address(host) || is_host("localhost") || is_host(machine_name()) ||
         std::ranges::any_of(*config.bind, is_host, &BindAddress::host) ||
         std::ranges::any_of(*config.of<HttpSettings>().hosts, is_host);
}

bool is_same_origin(std::string_view origin, std::string_view authority, const Config& config) {
  const auto matches = [&](const std::string& scheme) {
    return equals_ignoring_case(origin, scheme + std::string(authority));
  };
  // A proxy may add TLS to a plain port.
  return matches("https://") || (matches("http://") && !serves_https(config));
}

}  // namespace

std::optional<Response> refuse_if_foreign(const Request& request, const Config& config) {
  // Only HTTP/1.0 may have no Host, and no browser speaks that.
  if (request.host && !is_ours(without_port(*request.host), config))
    return say(Code::kForbidden,
               "The Host header does not name this server. If it should, add the name to http-hosts.");
  if (request.origin && !is_same_origin(*request.origin, request.host.value_or(""), config))
    return say(Code::kForbidden, "Requests from other sites are refused: the Origin header must match Host.");
  return std::nullopt;
}

}  // namespace rk::http
