#include "features/pubsub/key_readers.hpp"

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk {
namespace {

// A member's value has no alignment.
struct [[gnu::packed, gnu::may_alias]] Reader {
  uint64_t id;
};

std::span<Reader> readers_in(Member& member) {
  return {reinterpret_cast<Reader*>(member.value_data()), member.value().size() / sizeof(Reader)};
}

uint64_t id_of(const Reader& reader) { return reader.id; }

struct ForgottenKeys final : Garbage {
  bool release_some() override { return table->release_some(); }

  std::unique_ptr<Table<Member>> table;
};

}  // namespace

// Salted, since a client may read keys in the order of a SCAN.
std::unique_ptr<Table<Member>> KeyReaders::new_table() {
  return std::make_unique<Table<Member>>(random_bits() | 1);
}

void KeyReaders::add(std::string_view key, uint64_t id) {
  const uint64_t hash = hash_of(key);
  Member* member = table_->find(key, hash);
  if (member == nullptr) {
    member = Member::make(key, sizeof(Reader));
    readers_in(*member).front().id = id;
    table_->insert(member, hash);
  } else {
    const std::span<Reader> old = readers_in(*member);
    const size_t place = std::ranges::lower_bound(old, id, {}, id_of) - old.begin();
    if (place < old.size() && old[place].id == id) return;
    Member* grown = Member::reshape(member, old.size_bytes() + sizeof(Reader), kNever);
    table_->update(member, grown, hash);
    const std::span<Reader> later = readers_in(*grown).subspan(place);
    std::shift_right(later.begin(), later.end(), 1);
    later.front().id = id;
  }
  ++read_count_;
}

KeyReaders::Ids KeyReaders::take(std::string_view key) {
  if (key_count() == 0) return {};
  const uint64_t hash = hash_of(key);
  Member* member = table_->find(key, hash);
  if (member == nullptr) return {};
  Ids ids(readers_in(*member).size());
  std::ranges::transform(readers_in(*member), ids.begin(), id_of);
  table_->unlink(member, hash);
  Member::destroy(member);
  read_count_ -= ids.size();
  return ids;
}

void KeyReaders::clear() {
  if (key_count() == 0) return;
  auto forgotten = std::make_unique<ForgottenKeys>();
  forgotten->table = std::exchange(table_, new_table());
  garbage::add(std::move(forgotten), 0);
  read_count_ = 0;
}

}  // namespace rk
