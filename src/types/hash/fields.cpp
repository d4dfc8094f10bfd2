#include "types/hash/fields.hpp"

namespace rk {

void expire_named_fields(Call& call) {
  Keyspace& keyspace = call.keyspace();
  const Entry* stored = keyspace.find_stored(call.db(), call.arg(1));
  if (stored == nullptr || !stored->boxed() || stored->type() != Hash::kType) return;
  // Looking it up as a command does may expire it, or all its due fields.
  const View<Hash> hash(keyspace.find(call.db(), call.arg(1)));
  // It does no harm if an argument that is no field's name happens to match one.
  if (awaits_sweep(call, *hash)) keyspace.expire_named_parts(call.db(), call.arg(1), call.args_from(2));
}

}  // namespace rk
