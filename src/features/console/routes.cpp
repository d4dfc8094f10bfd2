#include "features/console/routes.hpp"

#include <algorithm>

#include "features/acl/users.hpp"
#include "features/console/assets.hpp"
#include "features/console/key_listing.hpp"
#include "features/console/metrics/scrape.hpp"
#include "features/console/reply_value.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk::console {
namespace {

constexpr std::string_view kRespType = "application/x-resp";

Job without_commands(http::Response response) {
  return {
      .respond = [response = std::move(response)](std::string_view) mutable { return std::move(response); }};
}

const Asset* find_asset(std::string_view path) {
  const auto found = std::ranges::find(assets(), path == "/" ? "/index.html" : path, &Asset::path);
  return found == assets().end() ? nullptr : &*found;
}

std::string_view media_type_of(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

Job serve_asset(const Visit& visit) {
  const Asset& asset = *find_asset(visit.request.path);
  return without_commands({.body = std::string(asset.bytes), .content_type = media_type_of(asset.path)});
}

// Healthy means that a client who has logged in would get a PONG.
Job check_health(const Visit& visit) {
  constexpr std::string_view kWords[] = {"PING"};
  Call ping(visit.engine, visit.client, *visit.engine.commands.find_row("ping"), kWords, visit.client.reply(),
            Origin::kClient);
  const Status writable = visit.engine.guards.check_write(ping);  // PING also reports a failing disk.
  if (!writable.ok()) return without_commands(refusal_for(writable.error().text));
  const Status available = visit.engine.guards.check_available(ping);
  return without_commands(available.ok() ? http::say(http::Code::kOk, "ok")
                                         : refusal_for(available.error().text));
}

// What the page needs before its first command, whichever commands the user may run.
Job describe_login(const Visit& visit) {
  const User& user = visit.engine.feature<Users>().of(visit.client);
  const Config& config = visit.engine.config;
  Buffer out;
  RespWriter reply(out);
  reply.speak_resp(3);
  reply.map(4);
  reply.field("user", user.name());
  reply.field("reads_all_keys", user.may_read_every_key());
  reply.field("in_cluster", config.in_cluster());
  reply.field("databases", visit.engine.keyspace.database_count());
  return without_commands(resp_response(out.view()));
}

Job run_body(const Visit& visit) {
  Job job{.respond = resp_response};
  job.commands.append(visit.request.body);
  return job;
}

constexpr Route kRoutes[] = {
    {"/healthz", Route::Method::kGet, Visitors::kAnyone, check_health},
    {"/metrics", Route::Method::kGet, Visitors::kScrapers, scrape},
    {"/api/login", Route::Method::kGet, Visitors::kConsoleUsers, describe_login},
    {"/api/commands", Route::Method::kPost, Visitors::kConsoleUsers, run_body},
    {"/api/keys", Route::Method::kPost, Visitors::kConsoleUsers, list_keys},
};
constexpr Route kAssetRoute{"", Route::Method::kGet, Visitors::kAnyone, serve_asset};

}  // namespace

std::optional<http::Response> Route::check(const http::Request& request) const {
  const bool is_get = method == Method::kGet;
  if (is_get ? request.method != "GET" && request.method != "HEAD" : request.method != "POST") {
    http::Response refusal =
        http::say(http::Code::kMethodNotAllowed, is_get ? "Use GET here." : "Use POST here.");
    refusal.extra_header = is_get ? "Allow: GET, HEAD\r\n" : "Allow: POST\r\n";
    return refusal;
  }
  // No form can send this type, and a script on another site would first have to ask us with OPTIONS.
  if (!is_get && request.content_type != kRespType)
    return http::say(http::Code::kUnsupportedMediaType,
                     fmt::format("The Content-Type must be {}.", kRespType));
  return std::nullopt;
}

const Route* find_route(std::string_view path) {
  const auto* found = std::ranges::find(kRoutes, path, &Route::path);
  if (found != std::end(kRoutes)) return found;
  return find_asset(path) != nullptr ? &kAssetRoute : nullptr;
}

http::Response resp_response(std::string_view replies) {
  return {.body = std::string(replies), .content_type = kRespType};
}

http::Response refusal_for(std::string_view error) {
  const bool is_forbidden = error.starts_with("NOPERM") || error.starts_with("DENIED");
  return http::say(is_forbidden ? http::Code::kForbidden : http::Code::kUnavailable, error);
}

}  // namespace rk::console
