// The bytes that open a record.
#pragma once

#include <cstdint>

namespace rk::rdb {

// From 22 on, Redis and Valkey give the same numbers different meanings.
enum class Family { kRedis, kValkey };

inline constexpr int kLatestRedisVersion = 14;
inline constexpr int kValkeyVersion = 80;
inline constexpr int kFunctionsVersion = 10;

enum Code : uint8_t {
  kString = 0,
  kList = 1,
  kSet = 2,
  kSortedSetOfTexts = 3,
  kHash = 4,
  kSortedSet = 5,
  kModuleValue = 7,
  kListZiplist = 10,
  kIntset = 11,
  kSortedSetZiplist = 12,
  kHashZiplist = 13,
  kListOfZiplists = 14,
  kStream = 15,
  kHashListpack = 16,
  kSortedSetListpack = 17,
  kListOfListpacks = 18,
  kStreamWithCounters = 19,
  kSetListpack = 20,
  kStreamWithActiveTimes = 21,
  kTimedHashOfValkey = 22,
  kTimedHash = 24,
  kTimedHashListpack = 25,
  kStreamWithIdempotency = 26,
  kStreamWithReleases = 27,
  kArray = 28,

  kKeyMetadata = 243,
  kSlotInfo = 244,
  kFunction = 245,
  kModuleAux = 247,
  kIdle = 248,
  kFrequency = 249,
  kAux = 250,
  kSizeHint = 251,
  kDeadlineMs = 252,
  kDeadlineSeconds = 253,
  kSelect = 254,
  kEnd = 255,
};

// The top two bits of a length's first byte are its form; these are whole first bytes.
enum LengthByte : uint8_t {
  kLength14 = 0x40,
  kLength32 = 0x80,
  kLength64 = 0x81,
  kInteger8 = 0xC0,
  kInteger16 = 0xC1,
  kInteger32 = 0xC2,
  kCompressed = 0xC3,
};

// The flags of a stream entry in its listpack.
inline constexpr int64_t kEntryDeleted = 1;
inline constexpr int64_t kEntrySharesNames = 2;

}  // namespace rk::rdb
