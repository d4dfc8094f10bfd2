#include "features/compression/dictionaries/database_families.hpp"

#include <bitset>

namespace rk::compression {

DatabaseFamilies& DatabaseFamilies::of(Keyspace& keyspace, int db) {
  std::unique_ptr<Attachment>& attachment = keyspace.dictionaries(db);
  if (attachment == nullptr) attachment = std::make_unique<DatabaseFamilies>();
  return static_cast<DatabaseFamilies&>(*attachment);
}

void DatabaseFamilies::tend_all(Keyspace& keyspace) {
  for (int db = 0; db < keyspace.database_count(); ++db) {
    if (keyspace.dictionaries(db) != nullptr && !of(keyspace, db).tend(keyspace.now()))
      keyspace.dictionaries(db).reset();
  }
}

std::shared_ptr<Family> DatabaseFamilies::find(const Entry& entry, uint64_t audience) {
  const std::pair id{
      entry.compressed() ? names_.find(entry.key()) : names_.learn(entry.key(), entry.value().size()),
      audience};
  if (const auto known = families_.find(id); known != families_.end()) return known->second;
  if (families_.size() == kMostFamilies) return nullptr;
  return families_[id] = std::make_shared<Family>();
}

bool DatabaseFamilies::tend(UnixMs now) {
  std::erase_if(families_, [now](const auto& family) { return !family.second->tend(now); });
  if (names_.size() > KeyFamilies::kMostChildren) {
    std::bitset<KeyFamilies::kMostFamilies> is_in_use;
    for (const auto& [id, family] : families_) is_in_use.set(id.first);
    for (KeyFamilies::Id id = 0; id < is_in_use.size(); ++id) {
      if (!is_in_use[id]) names_.forget(id);
    }
  }
  return !families_.empty();
}

}  // namespace rk::compression
