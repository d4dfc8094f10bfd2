#include "features/console/http_connection.hpp"

#include "features/console/http/origin.hpp"

namespace rk::console {

using http::Afterwards;

HttpConnection::HttpConnection(Engine& engine, Session& wire)
    : engine_(engine),
      wire_(wire),
      idle_(engine.feature<Idle>().by_age),
      deadline_(engine.scheduler, [this] { time_out(); }),
      resume_(engine.scheduler, [this] { advance_exchange(); }) {
  deadline_.start(kMsToSendRequest);
  join_idle();
}

HttpConnection::~HttpConnection() { idle_.remove(this); }

// The oldest makes room, so that idle connections cannot shut out a health check.
void HttpConnection::join_idle() {
  idle_.push_back(this);
  if (idle_.size() <= kMostIdleConnections) return;
  idle_.front()->wire_.close();
  idle_.pop_front();
}

void HttpConnection::on_bytes(std::string_view bytes) {
  if (afterwards_ == Afterwards::kClose) return;
  // A request has come before the last one's response was read. HTTP lets us close in place of an answer.
  if (exchange_ || !wire_.output.empty()) {
    afterwards_ = Afterwards::kClose;
    if (!exchange_) wire_.close(Session::Closing::kAfterOutput);
    return;
  }
  if (!reader_.has_begun()) deadline_.start(kMsToSendRequest);
  if (const auto refusal = reader_.read(bytes)) return refuse(*refusal);
  if (!reader_.is_complete()) return;

  const http::Request request = reader_.request();
  if (const auto refusal = http::refuse_if_foreign(request, engine_.config)) return refuse(*refusal);
  if (!request.keeps_alive) afterwards_ = Afterwards::kClose;
  deadline_.cancel();
  idle_.remove(this);
  exchange_.emplace(engine_, static_cast<Link&>(*this), wire_.peer, request, certificate_user_);
  advance_exchange();
}

// At once, or a push later in this turn could hand an element to a blocked command whose browser has gone.
void HttpConnection::on_failure(std::string_view /*reason*/) {
  if (exchange_) exchange_->client().close();
}

void HttpConnection::advance_exchange() {
  if (!exchange_ || wire_.closing != Session::Closing::kNo) return;
  const std::optional<http::Response> response = exchange_->advance();
  if (!response) return;

  write_head(wire_.output.buffer(), *response, afterwards_);
  if (reader_.request().method != "HEAD") wire_.output.append(response->body);
  wire_.last_write_offset = exchange_->client().last_write_offset;  // A response waits for the log too.
  wire_.wake();
  if (afterwards_ == Afterwards::kClose) wire_.close(Session::Closing::kAfterOutput);

  exchange_.reset();
  reader_.reset();
  resume_.cancel();
  deadline_.start(kMsBetweenRequests);
  join_idle();
}

// The peer may still be sending. Closing at once would reset the connection, and lose the refusal.
void HttpConnection::refuse(const http::Response& refusal) {
  constexpr int64_t kMsToReadRefusal = 1000;
  afterwards_ = Afterwards::kClose;
  write_head(wire_.output.buffer(), refusal, afterwards_);
  wire_.output.append(refusal.body);
  wire_.wake();
  reader_.reset();
  deadline_.start(kMsToReadRefusal);
}

void HttpConnection::time_out() {
  if (!reader_.has_begun()) return wire_.close();
  refuse(http::say(http::Code::kRequestTimeout, "The request took over 5 seconds to arrive."));
}

}  // namespace rk::console
