// Lets one listener see a small part of what happens to keys, for the price of one branch where it does not.
// A sighting of a key gets through for any of three reasons:
//
//   counted    It is its turn among the sightings of its kind. Good for rates, however few the busy keys are.
//   sampled    The key's hash is in the sample, so the listener sees all that happens to that key.
//   followed   The listener has asked for this very key. Hits and refusals do not get through this way.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "redkite/base/signal.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

struct Sighting {
  enum Kind : uint8_t {
    kHit,
    kMiss,
    kWrite,    // A command has changed the key, and it exists.
    kRefusal,  // A command opened the key for writing, and left it as it was.
    kRemoval,  // The key is about to go, or a command deletes it while it is absent.
  };
  static constexpr size_t kKinds = kRemoval + 1;
  enum class Manner : uint8_t {
    kUsual,
    kPeek,   // A lookup that is no use of the key, as by EXISTS.
    kWhole,  // A write that created the key, or replaced its value.
    kExpiry,
    kEviction,
  };

  Kind kind;
  Manner manner;
  int db;
  std::string_view key;
  uint64_t hash;
  const Entry* entry;  // Null if the key is absent, and for a hit by an edit. It may be compressed.
};

class Tap {
 public:
  static constexpr size_t kFollowedSlots = 1024;
  static constexpr unsigned kMostSampleShift = 24;

  Tap() { countdowns_.fill(INT64_MAX); }

  // Call once for each sighting, and raise `sighted` if it says so. The operators do not short-circuit, so as
  // not to branch.
  bool lets_through(Sighting::Kind kind, uint64_t hash) {
    const bool may_follow = kind != Sighting::kHit && kind != Sighting::kRefusal;
    return static_cast<int>(--countdowns_[kind] == 0) | static_cast<int>(samples(hash)) |
           static_cast<int>(may_follow && follows(hash));
  }
  // The listener must not change the keyspace.
  Signal<void(const Sighting&)> sighted;

  // How many more sightings of this kind come until one is counted. At zero, the listener sets it again.
  int64_t& countdown(Sighting::Kind kind) { return countdowns_[kind]; }

  // One key in 2^shift. A smaller sample is a part of every larger one.
  void set_sample_shift(unsigned shift) { sample_mask_ = ((uint64_t{1} << shift) - 1) << kSampleBitsAt; }
  bool samples(uint64_t hash) const { return (hash & sample_mask_) == 0; }

  // Keys with the same slot displace each other.
  static size_t slot_of(uint64_t hash) { return hash % kFollowedSlots; }
  void follow(uint64_t hash) { followed_[slot_of(hash)] = tag_of(hash); }
  void unfollow(uint64_t hash) {
    if (follows(hash)) followed_[slot_of(hash)] = kVacant;
  }
  bool follows(uint64_t hash) const { return followed_[slot_of(hash)] == tag_of(hash); }
  bool has_room_for(uint64_t hash) const { return followed_[slot_of(hash)] == kVacant; }

 private:
  // Above the bits of a slot, and below those that place a key in its table.
  static constexpr unsigned kSampleBitsAt = 10;
  static constexpr uint32_t kVacant = 0;

  static uint32_t tag_of(uint64_t hash) { return hash >> 32 | 1; }

  std::array<int64_t, Sighting::kKinds> countdowns_;
  uint64_t sample_mask_ = UINT64_MAX;
  std::array<uint32_t, kFollowedSlots> followed_{};
};

}  // namespace rk
