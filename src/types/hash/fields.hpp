// What the files of the hash commands share.
#pragma once

#include <optional>

#include "redkite/engine/call.hpp"
#include "types/hash/hash.hpp"

namespace rk {

inline constexpr Event kHset{"hset", kHashEvents};
inline constexpr Event kHdel{"hdel", kHashEvents};

// The keyspace removes due fields before a handler runs, except on a replica and under CLIENT PAUSE. There
// they stay, and read as absent.
inline bool is_hidden(const Call& call, UnixMs deadline) {
  return deadline < call.now() && call.keyspace().expiry_mode != ExpiryMode::kIgnore;
}

inline std::optional<Hash::Field> find_field(const Call& call, const Hash& hash, std::string_view name) {
  std::optional<Hash::Field> field = hash.find(name);
  if (field && is_hidden(call, field->deadline)) field.reset();
  return field;
}

inline Ok reply_with_value(Reply& reply, const std::optional<Hash::Field>& field) {
  return field ? reply.bulk(field->value) : reply.null();
}

}  // namespace rk
