// The value of `maxmemory-policy`: which keys may go when memory is full, and in what order.
#pragma once

namespace rk {

struct EvictionPolicy {
  enum class Order { kNone, kLru, kLfu, kLrm, kRandom, kTtl, kAdaptive };

  Order order = Order::kNone;
  bool volatile_only = false;  // Only keys with a TTL may go.

  bool operator==(const EvictionPolicy&) const = default;
};

}  // namespace rk
