// A lock as it is stored: a hash with a TTL, in one of two formats.
//
//   exclusive           redkite-lock 1, owner, token, holds
//   shared or counted   redkite-lock 2, limit (0 if shared), token (the newest), and for each holder
//                       holder:OWNER "token holds granted_at address name", whose own TTL is its lease
//
// The key's TTL is that of the last lease to end. So the keyspace's expiry ends every lease, and a server
// that knows nothing of locks keeps them correctly.
#pragma once

#include <optional>
#include <string>

#include "redkite/base/status.hpp"
#include "types/hash/hash.hpp"

namespace rk {

namespace lock_field {
inline constexpr std::string_view kFormat = "redkite-lock";
inline constexpr std::string_view kOwner = "owner";
inline constexpr std::string_view kToken = "token";
inline constexpr std::string_view kHolds = "holds";
inline constexpr std::string_view kLimit = "limit";
inline constexpr std::string_view kHolderPrefix = "holder:";

inline constexpr std::string_view kExclusiveFormat = "1";
inline constexpr std::string_view kSharedFormat = "2";

inline std::string of_holder(std::string_view owner) { return std::string(kHolderPrefix).append(owner); }
}  // namespace lock_field

struct LockMode {
  enum Kind : uint8_t { kExclusive, kShared, kCounted };

  bool operator==(const LockMode&) const = default;
  std::string_view name() const;

  Kind kind = kExclusive;
  int64_t limit = 0;  // Only for kCounted.
};

// When and to which connection a lock was given. What is unknown is zero or empty.
struct Grantee {
  UnixMs granted_at = 0;
  std::string address;
  std::string name;
};

struct Holder {
  // The value of its field in format 2.
  std::string to_text() const;

  int64_t token = 0;
  int64_t holds = 0;
  UnixMs deadline = kNever;
  Grantee grantee;  // Format 1 does not store it.
};

// It dies when the key changes.
class Lock {
 public:
  // Nothing if the entry holds any other value.
  static std::optional<Lock> in(const Entry& entry);
  // The same, but a null entry gives nothing, and any other value an error.
  static Result<std::optional<Lock>> expected_in(const Entry* entry);

  LockMode mode() const { return mode_; }
  bool is_exclusive() const { return mode_.kind == LockMode::kExclusive; }
  int64_t newest_token() const { return token_; }
  // Zero only if PEXPIRE has made the key outlive its holders.
  size_t holder_count() const;

  std::optional<Holder> find_holder(std::string_view owner) const;
  // In no order.
  void for_each_holder(FunctionRef<void(std::string_view owner, const Holder&)> visit) const;

 private:
  explicit Lock(const Entry& entry) : entry_(&entry) {}

  bool read_exclusive_format(const Hash& hash);
  bool read_shared_format(const Hash& hash);

  const Entry* entry_;
  LockMode mode_;
  int64_t token_ = 0;
  StoredText owner_;  // These two only if exclusive.
  int64_t holds_ = 0;
};

}  // namespace rk
