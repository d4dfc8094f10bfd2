#include "features/console/http/message.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/vector_body.hpp>
#include <fmt/format.h>

#include "redkite/base/memory/scratch.hpp"

namespace rk::http {
namespace {

namespace beast = boost::beast::http;

// A body is not data, so it must cause no eviction.
using Parser = beast::request_parser<beast::vector_body<char, memory::BufferAllocator<char>>>;

constexpr std::string_view kPolicyHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "X-Frame-Options: DENY\r\n"
    "Referrer-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

std::string_view view_of(const auto& text) { return {text.data(), text.size()}; }

Response head_too_large() { return say(Code::kHeadersTooLarge, "The request's headers are over 32 KB."); }
Response body_too_large() { return say(Code::kContentTooLarge, "The request's body is over 1 MB."); }

Response refusal_for(const boost::system::error_code& error) {
  if (error == beast::error::header_limit) return head_too_large();
  if (error == beast::error::body_limit) return body_too_large();
  return say(Code::kBadRequest, fmt::format("This is not a valid HTTP request: {}.", error.message()));
}

// Where a header that guards a request comes twice, a proxy in front of us may have judged by the other one.
std::optional<Response> check_head(const Parser::value_type& head) {
  constexpr unsigned kHttp11 = 11;
  for (const beast::field name : {beast::field::host, beast::field::origin, beast::field::authorization}) {
    if (head.count(name) > 1)
      return say(Code::kBadRequest, fmt::format("The {} header comes twice.", view_of(to_string(name))));
  }
  if (head.version() >= kHttp11 && head.count(beast::field::host) == 0)
    return say(Code::kBadRequest, "The request has no Host header.");
  return std::nullopt;
}

}  // namespace

Response say(Code code, std::string_view sentence) {
  return {.code = code, .body = fmt::format("{}\n", sentence)};
}

void write_head(Buffer& out, const Response& response, Afterwards afterwards) {
  const auto code = static_cast<unsigned>(response.code);
  out.append(fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}{}\r\n", code,
      view_of(obsolete_reason(beast::int_to_status(code))), response.content_type, response.body.size(),
      afterwards == Afterwards::kClose ? "close" : "keep-alive", response.extra_header, kPolicyHeaders));
}

struct RequestReader::Parsing {
  Parsing() {
    parser.header_limit(kMostHeadBytes);
    parser.body_limit(kMostBodyBytes);
  }

  Parser parser;
  Buffer unparsed;
  size_t parsed_bytes = 0;
};

RequestReader::RequestReader() = default;

RequestReader::~RequestReader() = default;

std::optional<Response> RequestReader::read(std::string_view bytes) {
  if (parsing_ == nullptr) parsing_ = std::make_unique<Parsing>();
  auto& [parser, unparsed, parsed_bytes] = *parsing_;
  unparsed.append(bytes);
  while (!parser.is_done() && !unparsed.empty()) {
    const bool in_head = !parser.is_header_done();
    boost::system::error_code error;
    const size_t count =
        parser.put(boost::asio::const_buffer(unparsed.view().data(), unparsed.size()), error);
    unparsed.consume(count);
    parsed_bytes += count;
    const bool needs_more = error == beast::error::need_more;
    if (error && !needs_more) return refusal_for(error);
    // Beast's own limits miss a head that comes in many pieces, and the lines around a body's chunks.
    const size_t request_bytes = parsed_bytes + (needs_more ? unparsed.size() : 0);
    if (in_head && request_bytes > kMostHeadBytes) return head_too_large();
    if (request_bytes - parser.get().body().size() > 2 * kMostHeadBytes) return head_too_large();
    if (needs_more) break;
  }
  return parser.is_done() ? check_head(parser.get()) : std::nullopt;
}

bool RequestReader::is_complete() const { return has_begun() && parsing_->parser.is_done(); }

Request RequestReader::request() const {
  RK_CHECK(is_complete());
  const auto& message = parsing_->parser.get();
  const auto header = [&message](beast::field name) {
    const auto found = message.find(name);
    return found == message.end() ? std::nullopt : std::optional(view_of(found->value()));
  };
  const std::string_view target = view_of(message.target());
  return {.method = view_of(message.method_string()),
          .path = target.substr(0, target.find('?')),
          .host = header(beast::field::host),
          .origin = header(beast::field::origin),
          .authorization = header(beast::field::authorization),
          .content_type = header(beast::field::content_type).value_or(""),
          .body = view_of(message.body()),
          // A client that has sent its next request already must send that again, on a new connection.
          .keeps_alive = message.keep_alive() && parsing_->unparsed.empty()};
}

void RequestReader::reset() { parsing_.reset(); }

}  // namespace rk::http
