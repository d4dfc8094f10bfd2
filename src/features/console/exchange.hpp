// The answering of one HTTP request, as an ordinary client of the engine. The client is admitted, logged in
// and limited as any other is, and ends with the request, so that nothing passes from one request to the
// next.
#pragma once

#include <optional>

#include "features/console/routes.hpp"
#include "redkite/engine/session.hpp"

namespace rk::console {

class Exchange {
 public:
  static constexpr size_t kMostReplyBytes = size_t{4} << 20;

  // The request's views must outlive the exchange.
  Exchange(Engine& engine, Link& link, const Peer& peer, const http::Request& request,
           std::optional<std::string> certificate_user);

  // Runs what it can. While a command waits it gives nothing: call it again once the link has been woken.
  std::optional<http::Response> advance();
  Session& client() { return client_; }

 private:
  // These give a refusal, or nothing if all is well.
  std::optional<http::Response> begin();
  std::optional<http::Response> admit();
  std::optional<http::Response> log_in(Visitors visitors);
  std::optional<http::Response> run_commands();

  Engine& engine_;
  http::Request request_;
  std::optional<std::string> certificate_user_;
  std::optional<Job> job_;
  Buffer replies_;
  Session client_;
};

}  // namespace rk::console
