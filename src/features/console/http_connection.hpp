// One connection to the HTTP port: it reads a request, has an Exchange answer it, and waits for the next. It
// never waits for its peer, and holds at most one request and one response.
#pragma once

#include <list>
#include <optional>

#include "features/console/exchange.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/ports.hpp"

namespace rk::console {

class HttpConnection final : public Protocol, private Link {
 public:
  static constexpr size_t kMostIdleConnections = 64;
  static constexpr int64_t kMsToSendRequest = 5000;
  static constexpr int64_t kMsBetweenRequests = 75'000;  // Longer than the usual scrape intervals.

  HttpConnection(Engine& engine, Session& wire);
  ~HttpConnection() override;

  void on_certificate(std::string_view user) override { certificate_user_ = user; }
  void on_bytes(std::string_view bytes) override;
  void on_failure(std::string_view reason) override;

 private:
  // The connections that are not running a request, oldest first. The others count towards `maxclients`.
  struct Idle {
    explicit Idle(Engine& /*engine*/) {}
    std::list<HttpConnection*> by_age;
  };

  void wake() override { resume_.start(); }

  void join_idle();
  void advance_exchange();
  void refuse(const http::Response& refusal);
  void time_out();

  Engine& engine_;
  Session& wire_;
  std::list<HttpConnection*>& idle_;
  std::optional<std::string> certificate_user_;
  http::RequestReader reader_;
  http::Afterwards afterwards_ = http::Afterwards::kKeepOpen;  // With kClose, further input is dropped.
  Timer deadline_;
  Timer resume_;
  std::optional<Exchange> exchange_;
};

}  // namespace rk::console
