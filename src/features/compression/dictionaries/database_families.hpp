// The families of one database. They hang on its table, so they follow it through SWAPDB and a load, and end
// with a flush. No dictionary ever serves two databases, or two audiences (Hooks::find_audience).
#pragma once

#include <map>

#include "features/compression/dictionaries/family.hpp"
#include "redkite/keyspace/key_families.hpp"
#include "redkite/keyspace/keyspace.hpp"

namespace rk::compression {

class DatabaseFamilies final : public Attachment {
 public:
  static DatabaseFamilies& of(Keyspace& keyspace, int db);
  static void tend_all(Keyspace& keyspace);

  // A plain value may help to found a family. Null if there are too many.
  std::shared_ptr<Family> find(const Entry& entry, uint64_t audience);

 private:
  // Keys too few to found a family share the dictionary of the one above.
  static constexpr uint32_t kBytesToFoundFamily = 32 * 1024;
  static constexpr size_t kMostFamilies = 1024;

  // Returns whether any family is in use.
  bool tend(UnixMs now);

  KeyFamilies names_{kBytesToFoundFamily};
  std::map<std::pair<KeyFamilies::Id, uint64_t>, std::shared_ptr<Family>> families_;
};

}  // namespace rk::compression
