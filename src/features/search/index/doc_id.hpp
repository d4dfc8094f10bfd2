#pragma once

#include <cstdint>

namespace rk::search {

// A document's number in one index. It stays the same through updates, and is reused after a removal.
using DocId = uint32_t;
// Above every real one.
inline constexpr DocId kNoDoc = UINT32_MAX;

}  // namespace rk::search
