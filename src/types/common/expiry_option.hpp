// The option [EX s | PX ms | EXAT s | PXAT ms | KEEPTTL | PERSIST], which several families share.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

class ExpiryOption {
 public:
  enum Kind { kNone, kEx, kPx, kExAt, kPxAt, kKeepTtl, kPersist };

  ExpiryOption() = default;
  ExpiryOption(Kind kind, std::string_view amount) : kind_(kind), amount_(amount) {}

  // Consumes the option if it comes next, and does not contradict an earlier one. `bare` is the one of
  // kKeepTtl and kPersist that the command knows.
  bool take(Args& args, Kind bare);

  Kind kind() const { return kind_; }
  bool has_amount() const { return kind_ >= kEx && kind_ <= kPxAt; }
  bool is_relative() const { return kind_ == kEx || kind_ == kPx; }
  // kNever if there is no amount. The amount must be positive.
  Result<UnixMs> deadline(const Call& call) const;

 private:
  Kind kind_ = kNone;
  std::string_view amount_;
};

// A key's deadline that a client has given as a length of time.
struct RelativeTtl {
  std::string_view key;
  UnixMs deadline;
  const Entry* existing = nullptr;  // If the command keeps the key's value.
};

// Where `ttl-jitter` listens, as `engine.feature<TtlAdjusters>()`.
struct TtlAdjusters {
  explicit TtlAdjusters(Engine& /*engine*/) {}

  // A listener may bring the deadline forward, but not into the past.
  Signal<void(const Call&, RelativeTtl&)> adjust;
};

// Not for a write with a condition such as NX, which may be taking or renewing a lock.
UnixMs adjusted_deadline(const Call& call, RelativeTtl ttl);

// "ERR invalid expire time in ... command".
Status bad_expire_time(const Call& call);

// The last millisecond stands for no deadline, so the one before stands for it.
constexpr UnixMs as_deadline(int64_t unix_ms) { return unix_ms == kNever ? kNever - 1 : unix_ms; }
constexpr int64_t as_given(UnixMs deadline) { return deadline == kNever - 1 ? kNever : deadline; }

// Gives an existing key this deadline, or deletes it if that has passed. Publishes and replicates that.
template <Value T>
void expire_at(Call& call, Edit<T>& edit, std::string_view key, UnixMs deadline) {
  if (call.keyspace().is_past(deadline)) {
    edit.then(event::kDel);
    edit.erase();
    ++call.keyspace().stats.expired_keys;
    return call.replay_as("DEL", key);
  }
  edit.then(event::kExpire);
  edit->set_deadline(deadline);
  call.replay_as("PEXPIREAT", key, deadline);
}

}  // namespace rk
