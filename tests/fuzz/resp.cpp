// Requests read the same whether they come whole or in pieces. They are parsed, and never run.

#include <string>
#include <vector>

#include "fuzz/target.hpp"
#include "redkite/resp/request_parser.hpp"

namespace rk::test {
namespace {

struct Parsed {
  std::vector<std::vector<std::string>> requests;
  std::string error;

  bool operator==(const Parsed&) const = default;
};

Parsed parse_in_pieces(std::string_view input, size_t piece_bytes, bool authenticated) {
  Parsed parsed;
  RequestParser parser;
  ParseProgress progress;
  for (size_t start = 0, arrived = 0; arrived < input.size();) {
    arrived = std::min(arrived + piece_bytes, input.size());
    while (start < arrived) {
      // A copy, so that ASan sees a read past what has arrived.
      const std::vector<char> bytes(input.begin() + start, input.begin() + arrived);
      const auto [size, status] =
          parser.parse({bytes.data(), bytes.size()}, {1 << 20, authenticated}, progress);
      if (!status.ok()) return {parsed.requests, std::string(status.error().text)};
      if (size == 0) break;
      parsed.requests.emplace_back(parser.words().begin(), parser.words().end());
      parser.clear();
      start += size;
    }
  }
  return parsed;
}

}  // namespace

void fuzz(std::string_view input) {
  const bool authenticated = input.size() % 4 != 0;
  require(parse_in_pieces(input, input.size(), authenticated) ==
              parse_in_pieces(input, input.size() % 7 + 1, authenticated),
          "pieces read like the whole");
}

}  // namespace rk::test
