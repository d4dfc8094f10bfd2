#include "types/members/member_box.hpp"

#include <algorithm>
#include <array>

namespace rk {

void MemberBox::insert_all(std::span<const Element> elements) {
  std::array<uint64_t, 16> hashes;
  while (!elements.empty()) {
    const size_t count = std::min(hashes.size(), elements.size());
    for (size_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(elements[i].name);
      members.table().prefetch_bucket(hashes[i]);
    }
    for (size_t i = 0; i < count; ++i) members.insert(elements[i], hashes[i]);
    elements = elements.subspan(count);
  }
}

std::unique_ptr<Box> MemberBox::clone() const {
  auto copy = std::make_unique<MemberBox>();
  copy->members.reserve(size());
  members.table().for_each(
      [&](const Member& member) { copy->members.insert(to_element(member), hash_of(member.key())); });
  return copy;
}

}  // namespace rk
