// A lock as it is stored: a hash with a TTL and exactly the fields redkite-lock, owner, token and holds.
#pragma once

#include <optional>

#include "types/hash/hash.hpp"

namespace rk {

struct Lock {
  static constexpr std::string_view kMarkField = "redkite-lock";
  static constexpr std::string_view kMark = "1";  // The format's version.
  static constexpr std::string_view kOwnerField = "owner";
  static constexpr std::string_view kTokenField = "token";
  static constexpr std::string_view kHoldsField = "holds";

  // Nothing if the entry holds any other value.
  static std::optional<Lock> in(const Entry& entry);

  StoredText owner;  // Dies when the key changes.
  int64_t token = 0;
  int64_t holds = 0;
};

}  // namespace rk
