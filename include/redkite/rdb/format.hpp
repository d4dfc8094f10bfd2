// What readers and writers of Redis's RDB format share.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace rk::rdb {

// Every server since Redis 5 reads this version, so we write it unless the data needs a later one.
inline constexpr int kPlainVersion = 9;

// Names and values that a file carries beside its keys. Readers ignore those that they do not know.
using AuxFields = std::vector<std::pair<std::string, std::string>>;

// What an eviction policy knew of a key.
struct KeyUse {
  std::optional<uint64_t> idle_seconds;
  std::optional<uint8_t> frequency;
};

// Bytes that are damaged, or that hold something we cannot keep.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace rk::rdb
