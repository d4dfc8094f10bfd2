// HTTP/1.1 requests and responses, from and to bytes. Boost.Beast does the parsing, and only message.cpp
// includes it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "redkite/base/memory/buffer.hpp"

namespace rk::http {

enum class Code : uint16_t {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kRequestTimeout = 408,
  kContentTooLarge = 413,
  kUnsupportedMediaType = 415,
  kUnprocessable = 422,
  kHeadersTooLarge = 431,
  kUnavailable = 503,
};

// Its views last until its reader is reset.
struct Request {
  std::string_view method;
  std::string_view path;  // Without the query.
  std::optional<std::string_view> host;
  std::optional<std::string_view> origin;
  std::optional<std::string_view> authorization;
  std::string_view content_type;
  std::string_view body;
  bool keeps_alive = false;
};

struct Response {
  Code code = Code::kOk;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view extra_header;  // A whole line, with its CRLF.
};

// A response whose body is one line of text.
Response say(Code code, std::string_view sentence);

enum class Afterwards { kKeepOpen, kClose };

// Every response carries the same strict content policy. The body, if it is to be sent, follows.
void write_head(Buffer& out, const Response& response, Afterwards afterwards);

class RequestReader {
 public:
  static constexpr size_t kMostHeadBytes = size_t{32} * 1024;
  static constexpr size_t kMostBodyBytes = size_t{1} << 20;

  RequestReader();
  ~RequestReader();

  // Gives a refusal if the request is malformed or too large. Not to be called after that, or once complete.
  std::optional<Response> read(std::string_view bytes);
  bool has_begun() const { return parsing_ != nullptr; }
  bool is_complete() const;
  // Only once complete.
  Request request() const;
  void reset();

 private:
  struct Parsing;
  std::unique_ptr<Parsing> parsing_;
};

}  // namespace rk::http
