#include "redkite/types/encoding.hpp"

#include "redkite/types/hash.hpp"
#include "redkite/types/list.hpp"
#include "redkite/types/set.hpp"
#include "redkite/types/sorted_set.hpp"
#include "redkite/types/string.hpp"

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
