#include "features/replication/snapshot_download.hpp"

#include <algorithm>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr std::string_view kMarkPrefix = "$EOF:";
constexpr size_t kMarkLength = 40;

std::string_view mark_in(std::string_view line) {
  const bool marked = line.starts_with(kMarkPrefix) && line.size() == kMarkPrefix.size() + kMarkLength;
  return marked ? line.substr(kMarkPrefix.size()) : "";
}

int64_t length_in(std::string_view line) {
  const int64_t length = line.starts_with('$') ? to_integer(line.substr(1)).value_or(0) : 0;
  if (length <= 0) throw rdb::FormatError("it is announced as " + quote(line));
  return length;
}

}  // namespace

SnapshotDownload::SnapshotDownload(Engine& engine, std::string_view line)
    : end_mark_(mark_in(line)),
      total_bytes_(end_mark_.empty() ? length_in(line) : 0),
      load_(engine, RdbUse::kReplica, total_bytes_) {}

bool SnapshotDownload::take_from(Buffer& input) {
  // What could be the start of the mark stays in the input.
  const size_t count = end_mark_.empty() ? std::min<size_t>(input.size(), total_bytes_ - read_bytes_)
                                         : input.size() - std::min(input.size(), kMarkLength);
  load_.feed(input.view().substr(0, count));
  input.consume(count);
  read_bytes_ += static_cast<int64_t>(count);
  if (end_mark_.empty() ? read_bytes_ < total_bytes_ : input.view() != end_mark_) return false;
  input.consume(end_mark_.size());
  load_.end_input();
  return true;
}

uint64_t SnapshotDownload::install() {
  const uint64_t keys = load_.loaded_keys();
  load_.install();
  return keys;
}

}  // namespace rk
