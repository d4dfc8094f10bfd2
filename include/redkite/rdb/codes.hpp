// The bytes that open a record.
#pragma once

#include <cstdint>

namespace rk::rdb {

// From 22 on, Redis and Valkey give the same numbers different meanings.
enum class Family { kRedis, kValkey };

inline constexpr int kFunctionsVersion = 10;
// Valkey numbers its own versions from here. A payload has nothing else to tell its family by.
inline constexpr int kFirstValkeyVersion = 80;

// The codes of values are declared in their types' folders, as in `constexpr rdb::Code kList{1}`.
enum Code : uint8_t {
  kModuleValue = 7,
  kFirstFamilyCode = 22,

  kHashTemplate = 242,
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

}  // namespace rk::rdb
