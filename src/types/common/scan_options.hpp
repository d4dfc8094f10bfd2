// The arguments that SCAN, HSCAN, SSCAN and ZSCAN share.
#pragma once

#include "redkite/base/glob.hpp"
#include "redkite/engine/call.hpp"

namespace rk {

Result<Cursor> parse_cursor(std::string_view text);

// A glob, with its plain beginning set apart: that alone rules out most names, and quickly.
class NamePattern {
 public:
  explicit NamePattern(std::string_view glob)
      : glob_(glob), prefix_(glob.substr(0, glob.find_first_of("*?[\\"))) {}
  NamePattern() = default;

  bool matches(std::string_view name) const {
    return glob_ == "*" || (same_bytes(name.substr(0, prefix_.size()), prefix_) && glob_matches(glob_, name));
  }

 private:
  std::string_view glob_ = "*";
  std::string_view prefix_;
};

struct ScanOptions {
  bool matches(std::string_view name) const { return pattern.matches(name); }

  NamePattern pattern;
  std::optional<std::string_view> glob;  // As MATCH gave it.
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
