// Where expressions put the texts and arrays that they make for one row, and what bounds their work on it.
#pragma once

#include "features/search/expression/arena.hpp"
#include "redkite/base/status.hpp"

namespace rk::search::expression {

class Workspace {
 public:
  static constexpr size_t kMostBytes = size_t{256} << 20;

  // Ends the life of the values that were computed here.
  void clear() {
    arena.clear();
    handled_bytes_ = 0;
  }

  // Call it before reading or making this much text.
  Status handle(size_t bytes) {
    handled_bytes_ += bytes;
    if (handled_bytes_ > kMostBytes) return kTooMuchText;
    return kOk;
  }
  size_t handled_bytes() const { return handled_bytes_; }

  Arena arena;

 private:
  static constexpr Error kTooMuchText{
      "SEARCH_LIMIT_OVER Expressions may handle at most 256 MB of text for a row"};

  size_t handled_bytes_ = 0;
};

}  // namespace rk::search::expression
