#include "features/console/http/basic_auth.hpp"

#include <openssl/evp.h>

#include "redkite/base/text.hpp"

namespace rk::http {
namespace {

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size <= 0) return std::nullopt;
  const int padding =
      text.ends_with("==") ? 2 : (text.ends_with('=') ? 1 : 0);  // OpenSSL decodes it as zeros.
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace

std::optional<Credentials> parse_basic_auth(std::string_view header) {
  const std::vector<std::string_view> words = split_at(header, " ");
  if (words.size() != 2 || !equals_ignoring_case(words[0], "Basic")) return std::nullopt;
  const std::string pair = from_base64(words[1]).value_or("");
  const size_t colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return Credentials{.user = pair.substr(0, colon), .password = pair.substr(colon + 1)};
}

}  // namespace rk::http
