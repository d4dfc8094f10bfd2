// Keeps other web sites out. A page on any site can make its visitor's browser send requests to a port that
// only that visitor can reach. The browser then names the site in Origin. If the site has pointed its own DNS
// name at us (DNS rebinding), the browser sees only one origin, but that name is in Host.
#pragma once

#include <optional>

#include "features/console/http/message.hpp"

namespace rk {
struct Config;
}

namespace rk::http {

std::optional<Response> refuse_if_foreign(const Request& request, const Config& config);

}  // namespace rk::http
