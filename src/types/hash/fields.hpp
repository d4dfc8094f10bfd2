// What the files of the hash commands share.
#pragma once

#include <optional>

#include "redkite/engine/call.hpp"
#include "types/hash/hash.hpp"

namespace rk {

inline constexpr Event kHset{"hset", kHashEvents};
inline constexpr Event kHdel{"hdel", kHashEvents};

// The keyspace removes due fields before a handler runs, except from a large hash, on a replica and under
// CLIENT PAUSE. There they stay, and read as absent.
inline bool is_hidden(const Call& call, UnixMs deadline) {
  return deadline < call.now() && call.keyspace().expiry_mode != ExpiryMode::kIgnore;
}

// Whether this is a large hash that may have due fields which the sweep has yet to remove.
inline bool awaits_sweep(const Call& call, const Hash& hash) {
  return hash.exists() && hash.entry()->boxed() && hash.entry()->first_field_deadline() < call.now() &&
         call.keyspace().expiry_mode == ExpiryMode::kRemove;
}

void expire_named_fields(Call& call);

// Opens the command's hash without any due field that the command names: a replica would still see that.
inline Result<Edit<Hash>> edit_hash(Call& call, const Event& event) {
  if (call.keyspace().next_deadline() < call.now()) [[unlikely]] {
    expire_named_fields(call);
  }
  return call.edit<Hash>(call.arg(1), event);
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
