#include "features/compression/warm_values.hpp"

#include <bit>

namespace rk::compression {
namespace {

// Counting a short value as this long bounds the queue's own memory.
constexpr size_t kFewestBytesPerItem = 256;
constexpr size_t kMostTags = size_t{1} << 20;
constexpr int kSecondChancesPerTake = 4;

}  // namespace

void WarmValues::set_budget(size_t bytes) {
  budget_bytes_ = bytes;
  bytes_ = 0;
  queue_.clear();
  tags_ = std::vector<uint16_t>();
}

bool WarmValues::add(int db, uint64_t hash, const Entry& entry) {
  if (tags_.empty())
    tags_.resize(std::min(std::bit_ceil(2 * budget_bytes_ / kFewestBytesPerItem), kMostTags));
  if (contains(hash)) {
    tag_at(hash) |= 1;
    return false;
  }
  tag_at(hash) = tag_of(hash) << 1;
  const auto bytes = static_cast<uint32_t>(std::max(entry.value().size(), kFewestBytesPerItem));
  queue_.push_back({.hash = hash, .stamp = entry.stamp(), .bytes = bytes, .db = db, .is_hot = false});
  bytes_ += bytes;
  bool has_lost = false;
  for (; bytes_ > 2 * budget_bytes_ && queue_.size() > 1; has_lost = true) {
    forget(queue_.front());
    queue_.pop_front();
  }
  return has_lost;
}

std::optional<Place> WarmValues::take_unused() {
  for (int chances = 0; chances < kSecondChancesPerTake && !queue_.empty(); ++chances) {
    Item item = queue_.front();
    queue_.pop_front();
    Entry* entry = find_plain(item);
    if (entry != nullptr && is_in_use(item, *entry)) {
      item.is_hot = true;
      // Ahead of the newest, which take_newest must still find last.
      queue_.insert(queue_.end() - (queue_.empty() ? 0 : 1), item);
      continue;
    }
    forget(item);
    if (entry != nullptr) return Place{keyspace_, item.db, item.hash, *entry};
  }
  return std::nullopt;
}

std::optional<Place> WarmValues::take_newest() {
  if (queue_.empty()) return std::nullopt;
  const Item item = queue_.back();
  queue_.pop_back();
  forget(item);
  Entry* entry = find_plain(item);
  if (entry == nullptr) return std::nullopt;
  return Place{keyspace_, item.db, item.hash, *entry};
}

bool WarmValues::is_in_use(const Item& item, const Entry& entry) const {
  const bool was_rewritten = contains(item.hash) && (tag_at(item.hash) & 1) != 0;
  const bool has_been_used = item.is_hot || was_rewritten || entry.stamp() != item.stamp;
  return has_been_used && keyspace_.usage.idle_ms(entry, keyspace_.now()) < kHotMs;
}

Entry* WarmValues::find_plain(const Item& item) const {
  Entry* entry = keyspace_.find_by_hash(item.db, item.hash);
  return entry != nullptr && can_be_compressed(*entry) ? entry : nullptr;
}

void WarmValues::forget(const Item& item) {
  bytes_ -= item.bytes;
  if (contains(item.hash)) tag_at(item.hash) = 0;
}

}  // namespace rk::compression
