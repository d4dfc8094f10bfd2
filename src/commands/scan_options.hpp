// The arguments that SCAN, HSCAN, SSCAN and ZSCAN share.
#pragma once

#include "redkite/base/glob.hpp"
#include "redkite/engine/call.hpp"

namespace rk {

Result<Cursor> parse_cursor(std::string_view text);

struct ScanOptions {
  bool matches(std::string_view name) const { return pattern == "*" || glob_matches(pattern, name); }

  std::string_view pattern = "*";
  size_t count = 10;
  std::optional<std::string_view> type;  // Only for SCAN.
  bool without_values = false;           // Only for HSCAN.
};

// `scanned` is the collection's type; none for SCAN.
Result<ScanOptions> parse_scan_options(Args args, std::optional<Type> scanned);

// Writes a scan's reply. `walk` passes each word of the page to its argument and returns the next cursor; the
// words are copied.
Ok reply_with_page(Reply& reply, FunctionRef<Cursor(FunctionRef<void(std::string_view)>)> walk);

}  // namespace rk
