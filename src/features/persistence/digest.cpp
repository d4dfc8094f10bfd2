// DEBUG DIGEST and DIGEST-VALUE. They give what Redis gives for the same data, so that the two can be
// compared.

#include <array>

#include <fmt/core.h>
#include <openssl/sha.h>

#include "features/persistence/parts.hpp"
#include "redkite/base/text.hpp"
#include "redkite/engine/debug_actions.hpp"
#include "types/hash/hash.hpp"
#include "types/list/list.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"
#include "types/stream/stream.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

class Digest {
 public:
  // The order of these calls makes no difference.
  void add(std::string_view bytes) {
    const Bytes hash = sha1(bytes);
    for (size_t i = 0; i < hash.size(); ++i) bytes_[i] ^= hash[i];
  }
  // The order of these does.
  void append(std::string_view bytes) {
    add(bytes);
    bytes_ = sha1(view());
  }
  void append_number(uint32_t number) {
    const uint32_t big_endian = __builtin_bswap32(number);
    append({reinterpret_cast<const char*>(&big_endian), sizeof big_endian});
  }

  std::string_view view() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }
  std::string hex() const { return to_hex(bytes_); }

 private:
  using Bytes = std::array<unsigned char, SHA_DIGEST_LENGTH>;

  static Bytes sha1(std::string_view bytes) {
    Bytes hash;
    SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), hash.data());
    return hash;
  }

  Bytes bytes_{};
};

void add_pair(Digest& digest, const Element& element) {
  Digest pair;
  pair.append(element.name);
  pair.append(element.value);
  if (element.deadline != kNever) pair.add("!!hexpire!!");
  digest.add(pair.view());
}

void append_stream(Digest& digest, const StreamLog& log) {
  log.scan({}, SIZE_MAX, [&](const StreamEntry& entry) {
    digest.append(fmt::format("{}.{}", entry.id().ms, entry.id().seq));
    entry.for_each_field([&](std::string_view name, std::string_view value) {
      digest.append(name);
      digest.append(value);
    });
  });
}

void append_value(Digest& digest, const Entry& entry) {
  constexpr uint32_t kStreamNumber = 6;  // The other types have Redis's numbers already.
  digest.append_number(entry.type() == Type::kStream ? kStreamNumber : static_cast<uint32_t>(entry.type()));
  switch (entry.type()) {
    case Type::kString:
      digest.append(View<String>(&entry)->view());
      break;
    case Type::kList:
      View<List>(&entry)->for_each([&](const Element& element) { digest.append(element.name); });
      break;
    case Type::kSet:
      View<Set>(&entry)->for_each([&](const Element& element) { digest.add(element.name); });
      break;
    case Type::kSortedSet:
      View<SortedSet>(&entry)->for_each([&](const Element& element) {
        add_pair(digest, {element.name, NumberText(load<double>(element.value.data()))});
      });
      break;
    case Type::kHash:
      View<Hash>(&entry)->for_each([&](const Element& element) { add_pair(digest, element); });
      break;
    case Type::kStream:
      append_stream(digest, View<Stream>(&entry)->content().log);
      break;
  }
  if (entry.has_deadline()) digest.add("!!expire!!");
}

Status debug_digest(Call& call) {
  Digest all;
  for (int db = 0; db < call.keyspace().database_count(); ++db) {
    const Table<Entry>& table = call.keyspace().table(db);
    if (table.size() > 0) all.append_number(db);
    table.for_each([&](const Entry& entry) {
      Digest digest;
      digest.append(entry.key());
      append_value(digest, entry);
      all.add(digest.view());
    });
  }
  return call.reply().simple(all.hex());
}

Status debug_digest_value(Call& call) {
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view key : call.args_from(2)) {
    Digest digest;
    if (const Entry* entry = call.keyspace().table(call.db()).find(key, hash_of(key)))
      append_value(digest, *entry);
    call.reply().simple(digest.hex());
  }
  return kOk;
}

// clang-format off
constexpr Command kDebugActions[] = {
    {"digest", debug_digest, exactly(2), 0, {}, "", "Gives a checksum of all keys and values."},
    {"digest-value", debug_digest_value, min_words(2), 0, {}, "[key ...]", "Gives a checksum of each value."},
};
// clang-format on

}  // namespace

void install_digest(Engine& engine) { engine.feature<DebugActions>().add(kDebugActions); }

}  // namespace rk
