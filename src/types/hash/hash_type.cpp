// The hash type's descriptor.

#include "redkite/engine/engine.hpp"
#include "redkite/keyspace/digest.hpp"
#include "types/common/collection_type.hpp"
#include "types/hash/format.hpp"
#include "types/hash/hash.hpp"

namespace rk {
namespace {

using namespace hash_format;

constexpr Event kFieldsExpired{"hexpired", kHashEvents};

class FieldWriter {
 public:
  FieldWriter(rdb::Code code, const Entry& entry)
      : timed_(code == kTimedHash), base_deadline_(entry.first_field_deadline()) {}

  void write_head(rdb::Output& out, size_t size) const {
    if (timed_) out.fixed(base_deadline_);
    out.length(size);
  }
  void write_element(rdb::Output& out, const Element& field) const {
    if (timed_) out.length(field.deadline == kNever ? 0 : field.deadline - base_deadline_ + 1);
    out.string(field.name);
    out.string(field.value);
  }

 private:
  bool timed_;
  UnixMs base_deadline_;  // Deadlines are written as distances from any time no later than the first.
};

class HashType final : public CollectionType<Hash, FieldWriter> {
 public:
  HashType()
      : CollectionType("hash",
                       {.codes = {kHash, kZipmap, kZiplist, kListpack, kEarlyTimedHash, kEarlyTimedListpack,
                                  kTimedHash, kTimedListpack, kTemplateAndListpack, kListpackByTemplate,
                                  kTemplateAndValues, kValuesByTemplate},
                        .valkey_codes = {kTimedHashOfValkey}}) {}

  void digest(Digest& digest, const Entry& entry) const override {
    digest.append_number(Digest::kHash);
    View<Hash>(&entry)->for_each(
        [&](const Element& field) { digest.add_pair(field.name, field.value, field.deadline); });
  }

  ExpiredParts expire_parts(ValueOwner& key, UnixMs now,
                            std::span<const std::string_view> names) const override {
    Hash hash(key, Hash::kType);
    ExpiredParts parts{.names = names.empty() ? hash.due_fields(now) : hash.due_among(names, now),
                       .event = &kFieldsExpired,
                       .replay_command = "HDEL"};
    for (const std::string& field : parts.names) hash.erase(field);
    parts.emptied = hash.empty();
    return parts;
  }

  rdb::Layout layout_for(const Entry& entry) const override {
    if (entry.first_field_deadline() == kNever) return {kHash};
    return {kTimedHash, kTimedHashVersion};
  }

  Entry* load(rdb::ValueReader& reader, rdb::Input& in, rdb::Code code) const override {
    return load_hash(reader, in, code);
  }
};

}  // namespace

// Each is defined at the end of its file, after the rows.
void add_hash_commands(CommandTable& table);
void add_hash_expiry_commands(CommandTable& table);
void install_hash_import(Engine& engine);

void install_hashes(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<HashType>());
  add_hash_commands(engine.commands);
  add_hash_expiry_commands(engine.commands);
  install_hash_import(engine);
}

}  // namespace rk
