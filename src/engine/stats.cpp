#include "redkite/engine/stats.hpp"

namespace rk {

void Stats::count_error(const Error& error) {
  constexpr size_t kMostCodes = 128;
  constexpr size_t kLongestCode = 32;
  ++error_replies;
  std::string_view code = error.code();
  if (code.size() > kLongestCode || code.size() == error.text.size()) code = "ERR";
  for (auto& [known, count] : errors_by_code) {
    if (known == code) {
      ++count;
      return;
    }
  }
  if (errors_by_code.size() < kMostCodes) errors_by_code.emplace_back(code, 1);
}

void Stats::note_memory(size_t used_bytes, UnixMs now) {
  if (used_bytes <= peak_memory_bytes) return;
  peak_memory_bytes = used_bytes;
  peak_memory_at = now;
}

}  // namespace rk
