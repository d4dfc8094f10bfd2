#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rk::http {

struct Credentials {
  std::string user;
  std::string password;
};

// Reads an Authorization header. Gives nothing unless it is a well-formed one of the Basic scheme.
std::optional<Credentials> parse_basic_auth(std::string_view header);

}  // namespace rk::http
