// Cuts requests out of a client's bytes, as views. Nothing is allocated for bytes that have not arrived.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/status.hpp"
#include "redkite/resp/argv.hpp"

namespace rk {

struct RequestLimits {
  int64_t max_bulk_bytes;
  bool authenticated = true;  // Until then, only a few short words.
};

// How far an unfinished request has been checked, so that each new byte does not start the work again.
struct ParseProgress {
  size_t checked_bytes = 0;
  int64_t words_left = 0;
  size_t needed_bytes = 0;  // The request is at least this long.
};

class RequestParser {
 public:
  struct Outcome {
    size_t size = 0;  // The request's length in bytes; zero if it is unfinished or malformed.
    Status status;
  };

  // Appends the words of the request at the start of `bytes` to words(). A blank request has none.
  // `progress` must be fresh, or come from the last call on this same request.
  Outcome parse(std::string_view bytes, const RequestLimits& limits, ParseProgress& progress);

  Argv words() const { return words_; }
  // Ends the life of the words of inline requests, and frees what a large request has needed.
  void clear();

 private:
  template <bool kKeepWords>
  Outcome parse_array(std::string_view bytes, const RequestLimits& limits, ParseProgress& progress);
  Outcome parse_inline(std::string_view bytes, ParseProgress& progress);

  memory::TransientVector<std::string_view> words_;
  memory::TransientVector<std::vector<std::string>> unquoted_;
  memory::TransientBytes unquoted_bytes_{memory::Transient::kBuffers};
};

// The parser takes line ends on trust, as Redis does, but readers of a log do not. `words` are those that it
// found in the array `request`.
bool has_line_ends(std::string_view request, Argv words);

}  // namespace rk
