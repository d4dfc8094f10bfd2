#include "redkite/storage/encoding.hpp"

#include "types/hash/hash.hpp"
#include "types/list/list.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/sorted_set.hpp"
#include "types/string/string.hpp"

namespace rk {

std::string_view encoding_of(const Entry& entry) {
  switch (entry.type()) {
    case Type::kString:
      return View<String>(&entry)->encoding();
    case Type::kList:
      return View<List>(&entry)->encoding();
    case Type::kSet:
      return View<Set>(&entry)->encoding();
    case Type::kSortedSet:
      return View<SortedSet>(&entry)->encoding();
    case Type::kHash:
      return View<Hash>(&entry)->encoding();
    case Type::kStream:
      break;
  }
  return "stream";
}

}  // namespace rk
