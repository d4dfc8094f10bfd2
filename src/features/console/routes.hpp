// What each path of the HTTP port does.
#pragma once

#include <functional>
#include <optional>

#include "features/console/http/message.hpp"

namespace rk {
class Engine;
class Session;
}  // namespace rk

namespace rk::console {

// A request that has been admitted and logged in. All three outlive its job.
struct Visit {
  Engine& engine;
  Session& client;
  const http::Request& request;
};

// The commands that a request's client runs, and how their replies become the response.
struct Job {
  Buffer commands;
  std::function<http::Response(std::string_view replies)> respond;
};

// Who may ask. All but kAnyone must log in, if the Redis port would have them do so.
enum class Visitors { kAnyone, kScrapers, kConsoleUsers };

struct Route {
  enum class Method { kGet, kPost };  // No GET changes anything.

  // Gives a refusal if the method or the kind of body is wrong.
  std::optional<http::Response> check(const http::Request& request) const;

  std::string_view path;
  Method method;
  Visitors visitors;
  Job (*plan)(const Visit& visit);
};

// Null if there is none.
const Route* find_route(std::string_view path);

// A response whose body is these RESP3 replies.
http::Response resp_response(std::string_view replies);
// The response to an error of the engine's, such as "NOPERM ..." or "LOADING ...".
http::Response refusal_for(std::string_view error);

}  // namespace rk::console
