// The payloads of DUMP and FUNCTION DUMP: RDB records, then the version and a checksum.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/status.hpp"
#include "redkite/rdb/value_format.hpp"

namespace rk::rdb {

inline constexpr Error kBadSeal{"ERR DUMP payload version or checksum are wrong"};
inline constexpr Error kBadData{"ERR Bad data format"};

std::string dump_value(const ValueFormats& formats, const Entry& entry, bool compress);
// Gives an entry with an empty key and no deadline, which the caller owns.
Result<Entry*> restore_value(const ValueFormats& formats, std::string_view payload);

// These take and give the libraries' source texts. The errors are FUNCTION RESTORE's.
std::string dump_functions(std::span<const std::string> sources);
Result<std::vector<std::string>> restore_functions(std::string_view payload);

}  // namespace rk::rdb
