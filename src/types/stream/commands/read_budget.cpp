#include "types/stream/commands/read_budget.hpp"

#include <algorithm>

#include "redkite/base/numbers.hpp"

namespace rk::stream {
namespace {

// A mark, a number and a line end, as in "*2\r\n".
size_t line_bytes(size_t number) { return 1 + NumberText(number).view().size() + 2; }
size_t bulk_bytes(std::string_view text) { return line_bytes(text.size()) + text.size() + 2; }

// For numbers that are not known yet.
constexpr size_t kLongestCountLineBytes = 13;
constexpr size_t kLongestIntegerLineBytes = 23;

}  // namespace

ReadBudget::ReadBudget(Limits limits) : limits_(limits), bytes_(kLongestCountLineBytes) {}

void ReadBudget::turn_to(std::string_view key) {
  if (is_limited()) uncharged_bytes_ = line_bytes(2) + bulk_bytes(key) + kLongestCountLineBytes;
}

bool ReadBudget::admit(const StreamEntry& entry) {
  if (limits_.bytes == SIZE_MAX) return admit_bytes(0);
  size_t bytes = line_bytes(2) + bulk_bytes(StreamIdText(entry.id())) + line_bytes(2 * entry.field_count());
  entry.for_each_field([&bytes](std::string_view name, std::string_view value) {
    bytes += bulk_bytes(name) + bulk_bytes(value);
  });
  return admit_bytes(limits_.shows_claims ? bytes + 2 * kLongestIntegerLineBytes : bytes);
}

bool ReadBudget::admit_deleted(StreamId id) {
  constexpr std::string_view kNullArray = "*-1\r\n";
  return admit_bytes(line_bytes(2) + bulk_bytes(StreamIdText(id)) + kNullArray.size());
}

size_t ReadBudget::admit_range(const StreamLog& log, IdRange range, size_t count) {
  constexpr size_t kPageEntries = 32;  // A scan cannot be stopped.
  if (!is_limited()) return count;
  size_t admitted = 0;
  for (std::optional<StreamId> from = range.first; from && admitted < count && !has_refused_;) {
    const size_t page = std::min(kPageEntries, count - admitted);
    const size_t seen = log.scan({*from, range.last}, page, [&](const StreamEntry& entry) {
      if (admit(entry)) ++admitted;
      from = entry.id().next();
    });
    if (seen < page) break;
  }
  return admitted;
}

bool ReadBudget::admit_bytes(size_t bytes) {
  const size_t total = bytes_ + uncharged_bytes_ + bytes;
  has_refused_ |= entries_ > 0 && (entries_ == limits_.entries || total > limits_.bytes);
  if (has_refused_) return false;
  ++entries_;
  bytes_ = total;
  uncharged_bytes_ = 0;
  return true;
}

}  // namespace rk::stream
