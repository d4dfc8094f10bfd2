#include "features/console/exchange.hpp"

#include "features/acl/login.hpp"
#include "features/connection/client_name.hpp"
#include "features/console/http/basic_auth.hpp"
#include "features/console/reply_value.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::console {
namespace {

using http::Code;
using http::Response;

Response ask_for_password(Visitors visitors, std::string_view reason) {
  Response response = http::say(Code::kUnauthorized, reason);
  // A browser answers a Basic challenge with a dialog of its own, which would cover the console's form.
  response.extra_header = visitors == Visitors::kConsoleUsers
                              ? "WWW-Authenticate: Form realm=\"redkite\"\r\n"
                              : "WWW-Authenticate: Basic realm=\"redkite\", charset=\"UTF-8\"\r\n";
  return response;
}

}  // namespace

Exchange::Exchange(Engine& engine, Link& link, const Peer& peer, const http::Request& request,
                   std::optional<std::string> certificate_user)
    : engine_(engine),
      request_(request),
      certificate_user_(std::move(certificate_user)),
      client_(engine, &link, peer) {}

std::optional<Response> Exchange::advance() {
  if (!job_) {
    if (auto refusal = begin()) return refusal;
  }
  if (auto refusal = run_commands()) return refusal;
  if (client_.closing == Session::Closing::kNo && (client_.blocked || client_.postponed)) return std::nullopt;
  return job_->respond(replies_.view());
}

std::optional<Response> Exchange::begin() {
  if (auto refusal = admit()) return refusal;
  const Route* route = find_route(request_.path);
  if (route == nullptr)
    return http::say(Code::kNotFound, "There is no such page. Try /, /metrics or /healthz.");
  if (auto refusal = route->check(request_)) return refusal;
  if (auto refusal = log_in(route->visitors)) return refusal;

  client_.reply().speak_resp(3);
  client_.no_touch = true;  // Looking at a key must not save it from eviction.
  client_.state.get<ClientNames>().library_name = "redkite-http";
  job_ = route->plan({engine_, client_, request_});
  client_.input.append(job_->commands.view());
  return std::nullopt;
}

std::optional<Response> Exchange::admit() {
  engine_.register_session(client_);
  if (client_.closing == Session::Closing::kNo) return std::nullopt;
  return refusal_for(parse_replies(client_.output.view()).at(0).text);
}

std::optional<Response> Exchange::log_in(Visitors visitors) {
  if (visitors == Visitors::kAnyone) return std::nullopt;
  if (request_.authorization) {
    const auto given = http::parse_basic_auth(*request_.authorization);
    if (!given) return ask_for_password(visitors, "NOAUTH The Authorization header is not valid HTTP Basic.");
    const std::string user = given->user.empty() ? "default" : given->user;
    const Status accepted = engine_.hooks.authenticate(client_, user, given->password);
    if (!accepted.ok()) return ask_for_password(visitors, accepted.error().text);
  } else if (certificate_user_) {
    log_in_by_certificate(engine_, client_, *certificate_user_);
  }
  if (!client_.authenticated) return ask_for_password(visitors, "NOAUTH Authentication required.");
  return std::nullopt;
}

std::optional<Response> Exchange::run_commands() {
  static constexpr Error kCutShort{"ERR Protocol error: the last command is incomplete"};
  Output& output = client_.output;
  // The dispatcher stops once a client has much to read, so take that away until it has no more to add.
  for (bool has_more = true; has_more;) {
    if (client_.can_run()) engine_.dispatcher.receive(client_);
    has_more = !output.empty();
    client_.enforce_output_limit();
    if (client_.closing == Session::Closing::kNow)
      return http::say(Code::kUnavailable, "The server closed this request's client.");
    if (replies_.size() + output.size() > kMostReplyBytes) {
      return http::say(Code::kUnprocessable,
                       "The replies are over 4 MB, so they were dropped and no further command was run.");
    }
    while (!output.empty()) {
      replies_.append(output.view());
      output.consume(output.view().size());
    }
  }
  if (client_.can_run() && !client_.input.empty()) RespWriter(replies_).error(kCutShort);
  return std::nullopt;
}

}  // namespace rk::console
