#include "features/insight/sample/model_cache.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/check.hpp"
#include "redkite/base/random.hpp"

namespace rk::insight {

void ModelCache::with_entry(Number number, auto action) {
  Slot& slot = slots_[number];
  Entry::HeaderRoom room;
  Entry& entry = Entry::stand_in(room, slot.bytes, keys_[number].deadline);
  entry.set_stamp(slot.stamp);
  action(entry);
  slot.stamp = entry.stamp();
}

// The sampled keys have some of their low bits in common.
uint64_t ModelCache::hash_for_policy(Number number) const { return std::rotl(keys_[number].hash, 30); }

void ModelCache::imitate(const Server& server, UnixMs now) {
  server_ = server;
  usage_.follow_clock(now);
  usage_.configure(server.usage);
  policy_bytes_.set(usage_.memory_bytes());
}

void ModelCache::read(Number number, UnixMs now) {
  RK_DCHECK(holds(number));
  with_entry(number, [&](Entry& entry) { usage_.note_read(entry, now); });
}

void ModelCache::write(Number number, UnixMs now) {
  if (number >= slots_.size()) slots_.resize(std::bit_ceil(number + 1U));
  Slot& slot = slots_[number];
  bytes_ = bytes_ - slot.bytes + keys_[number].bytes;
  slot.bytes = keys_[number].bytes;
  with_entry(number, [&](Entry& entry) {
    if (holds(number)) {
      usage_.note_read(entry, now);
      usage_.note_change(entry, now);
    } else {
      usage_.note_birth(entry, hash_for_policy(number), held_.size(), now);
      slot.place = static_cast<uint16_t>(held_.size());
      held_.push_back(number);
    }
  });
}

void ModelCache::remove(Number number, UnixMs now) {
  if (!holds(number)) return;
  with_entry(number, [&](const Entry& entry) { usage_.note_removal(entry, hash_for_policy(number), now); });
  drop(number);
}

void ModelCache::drop(Number number) {
  if (!holds(number)) return;
  const Slot slot = slots_[number];
  slots_[held_.back()].place = slot.place;
  held_[slot.place] = held_.back();
  held_.pop_back();
  bytes_ -= slot.bytes;
  slots_[number] = {};
}

size_t ModelCache::shrink_toward(double capacity_bytes, UnixMs now) {
  constexpr size_t kMostEvictionsAtOnce = 8;
  size_t evictions = 0;
  for (; evictions<kMostEvictionsAtOnce&& static_cast<double>(bytes_)> capacity_bytes; ++evictions) {
    const std::optional<Number> victim = choose_victim(now);
    if (!victim) break;
    const Census census{.keys = std::max(server_.key_count, held_.size()), .evictable_keys = held_.size()};
    with_entry(*victim, [&](const Entry& entry) {
      usage_.note_eviction(entry, hash_for_policy(*victim), census, now);
    });
    drop(*victim);
  }
  if (evictions > 0) policy_bytes_.set(usage_.memory_bytes());
  return evictions;
}

// The server keeps a pool of candidates, which makes its samples go about twice as far.
std::optional<ModelCache::Number> ModelCache::choose_victim(UnixMs now) {
  constexpr size_t kMostCandidates = 32;
  const size_t candidates = std::min(2 * usage_.sample_size(server_.eviction_samples) - 1, kMostCandidates);
  std::optional<Number> victim;
  uint64_t worst = 0;
  for (size_t i = 0; i < candidates; ++i) {
    const Number number = held_[random_below(held_.size())];
    const UnixMs deadline = keys_[number].deadline;
    if (deadline < now) return number;  // The server had evicted it, so nobody told of its expiry.
    if (deadline == kNever && usage_.policy().volatile_only) continue;
    with_entry(number, [&](const Entry& entry) {
      const uint64_t badness = usage_.badness(entry, now);
      if (victim && badness <= worst) return;
      victim = number;
      worst = badness;
    });
  }
  return victim;
}

}  // namespace rk::insight
