// Reads each encoding that Redis has had for a JSON value in RDB files and DUMP payloads.
//
//   0      a tree of items                     2      the text, and the name of a search index that is long
//   gone 3      the text                            4      CBOR (RFC 8949), with the typed arrays of RFC 8746
//
// No release wrote encoding 1, and Redis does not read it.
#pragma once

#include <string>

#include "redkite/rdb/module.hpp"

namespace rk::json {

inline constexpr unsigned kTextEncoding = 3;
inline constexpr unsigned kCborEncoding = 4;

// Gives the packed form. Throws rdb::FormatError.
std::string read_encoded(rdb::ModuleInput& in);

}  // namespace rk::json
