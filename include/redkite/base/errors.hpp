// Error replies that several command families share. One that a single family uses lives in its file.
#pragma once

#include "redkite/base/status.hpp"

namespace rk::err {

inline constexpr Error kSyntax{"ERR syntax error"};
inline constexpr Error kWrongType{"WRONGTYPE Operation against a key holding the wrong kind of value"};
inline constexpr Error kNoSuchKey{"ERR no such key"};
inline constexpr Error kNotInteger{"ERR value is not an integer or out of range"};
inline constexpr Error kNotFloat{"ERR value is not a valid float"};
inline constexpr Error kNotPositive{"ERR value is out of range, must be positive"};
inline constexpr Error kOverflow{"ERR increment or decrement would overflow"};
inline constexpr Error kNanOrInfinity{"ERR increment would produce NaN or Infinity"};
inline constexpr Error kBadKeyCount{"ERR numkeys should be greater than 0"};
inline constexpr Error kBadDatabase{"ERR DB index is out of range"};
inline constexpr Error kStringTooLong{"ERR string exceeds maximum allowed size (proto-max-bulk-len)"};
inline constexpr Error kOutOfMemory{"OOM command not allowed when used memory > 'maxmemory'."};

}  // namespace rk::err
