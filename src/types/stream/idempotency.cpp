#include "types/stream/idempotency.hpp"

#include <algorithm>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "redkite/base/bytes.hpp"

namespace rk {

std::string message_id_of(StreamFields fields) {
  XXH128_hash_t sum{};
  XXH128_hash_t parity{};
  std::string pair;
  for (size_t i = 0; i < fields.size(); i += 2) {
    const uint64_t name_size = fields[i].size();
    pair.assign(fields[i]).append(bytes_of(name_size)).append(fields[i + 1]);
    const XXH128_hash_t hash = XXH3_128bits(pair.data(), pair.size());
    sum = {sum.low64 + hash.low64, sum.high64 + hash.high64};
    parity = {parity.low64 ^ hash.low64, parity.high64 ^ hash.high64};
  }
  const uint64_t id[] = {sum.low64 ^ std::rotl(parity.high64, 1), sum.high64 ^ std::rotl(parity.low64, 1)};
  return {reinterpret_cast<const char*>(id), sizeof id};
}

void Idempotency::set_limits(IdempotencyLimits limits) {
  limits_ = limits;
  producers_.clear();
  records_ = 0;
}

bool Idempotency::has_lapsed(StreamId entry, UnixMs now) const {
  const UnixMs horizon = now - limits_.duration_s * 1000;
  return now >= next_sweep_ && horizon >= 0 && entry.ms <= static_cast<uint64_t>(horizon);
}

Idempotency::Census Idempotency::census(UnixMs now) const {
  Census census;
  for (const auto& [name, producer] : producers_) {
    const size_t live = std::ranges::count_if(
        producer->entries, [&](const auto& record) { return !has_lapsed(record.second, now); });
    census.producers += live > 0 ? 1 : 0;
    census.messages += live;
  }
  return census;
}

std::optional<StreamId> Idempotency::find(std::string_view producer, std::string_view message,
                                          UnixMs now) const {
  const auto known = producers_.find(producer);
  if (known == producers_.end()) return std::nullopt;
  const auto record = known->second->entries.find(message);
  if (record == known->second->entries.end() || has_lapsed(record->second, now)) return std::nullopt;
  return record->second;
}

UnixMs Idempotency::next_lapse() const {
  uint64_t oldest_ms = kNever / 2;  // A client may choose any ID.
  for (const auto& [name, producer] : producers_) {
    oldest_ms = std::min(oldest_ms, producer->entries.at(producer->messages.front()).ms);
  }
  return std::max(next_sweep_, static_cast<UnixMs>(oldest_ms) + limits_.duration_s * 1000);
}

void Idempotency::sweep(UnixMs now) {
  if (now < next_sweep_) return;
  for (auto at = producers_.begin(); at != producers_.end();) {
    Shared<Producer>& producer = at->second;
    while (!producer->messages.empty() && has_lapsed(producer->entries.at(producer->messages.front()), now)) {
      forget_oldest(producer.change());
    }
    at = producer->messages.empty() ? producers_.erase(at) : std::next(at);
  }
  next_sweep_ = now + 1000;
}

void Idempotency::record(std::string_view producer, std::string_view message, StreamId entry) {
  auto known = producers_.find(producer);
  if (known == producers_.end()) known = producers_.emplace(producer, Shared<Producer>::make()).first;
  Producer& records = known->second.change();
  if (records.entries.insert_or_assign(std::string(message), entry).second) {
    ++records_;
  } else {
    std::erase(records.messages, message);
  }
  records.messages.emplace_back(message);
  if (std::ssize(records.messages) > limits_.max_size) forget_oldest(records);
}

void Idempotency::forget_oldest(Producer& producer) {
  producer.entries.erase(producer.messages.front());
  producer.messages.pop_front();
  --records_;
}

}  // namespace rk
