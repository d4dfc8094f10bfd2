// DEBUG DIGEST and DIGEST-VALUE.

#include "redkite/keyspace/digest.hpp"

#include "features/persistence/parts.hpp"
#include "redkite/engine/debug_actions.hpp"

namespace rk {
namespace {

void append_value(Digest& digest, const Keyspace& keyspace, const Entry& entry) {
  keyspace.types.of(entry).digest(digest, *PlainEntry(entry));
  if (entry.has_deadline()) digest.add("!!expire!!");
}

Status debug_digest(Call& call) {
  Digest all;
  for (int db = 0; db < call.keyspace().database_count(); ++db) {
    if (call.keyspace().key_count(db) > 0) all.append_number(db);
    call.keyspace().for_each(db, [&](const Entry& entry) {
      Digest digest;
      digest.append(entry.key());
      append_value(digest, call.keyspace(), entry);
      all.add(digest.view());
    });
  }
  return call.reply().simple(all.hex());
}

Status debug_digest_value(Call& call) {
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view key : call.args_from(2)) {
    Digest digest;
    if (const Entry* entry = call.keyspace().find_stored(call.db(), key))
      append_value(digest, call.keyspace(), *entry);
    call.reply().simple(digest.hex());
  }
  return kOk;
}

// clang-format off
constexpr Command kDigestActions[] = {
    {"digest", debug_digest, exactly(2), 0, {}, "", "Gives a checksum of all keys and values."},
    {"digest-value", debug_digest_value, min_words(2), 0, {}, "[key ...]", "Gives a checksum of each value."},
};
// clang-format on

}  // namespace

void install_digest(Engine& engine) { engine.feature<DebugActions>().add(kDigestActions); }

}  // namespace rk
