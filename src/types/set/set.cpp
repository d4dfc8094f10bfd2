#include "types/set/set.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "redkite/base/numbers.hpp"
#include "types/members/member_box.hpp"
#include "types/members/packed_members.hpp"

namespace rk {

std::string_view Set::encoding() const {
  if (boxed() || is_wide()) return "hashtable";
  return holds_integers() ? "intset" : "listpack";
}

bool Set::add(std::string_view name) {
  if (!boxed() && (empty() || holds_integers())) {
    if (const std::optional<int64_t> number = to_integer(name)) return add_integer(*number);
    add_first_string(name);
    return true;
  }
  const uint64_t hash = hash_of(name);
  if (boxed() ? box<MemberBox>().find(name, hash) != nullptr
              : PackedStrings(entry()->value()).find(name, hash).has_value()) {
    return false;
  }
  const bool stays_packed =
      !boxed() && size() < kMaxPackedStrings && ((!is_wide() && is_short({name})) || widen_for({name}, hash));
  if (stays_packed) {
    append_packed({name}, hash, kNamePart);
  } else {
    change_table().members.insert({name}, hash);
  }
  return true;
}

bool Set::add_integer(int64_t number) {
  const PackedIntegers integers(bytes());
  const size_t index = integers.lower_bound(number);
  if (integers.holds_at(index, number)) return false;
  if (integers.size() == kMaxPackedCount) {
    const NumberText name(number);
    change_table().members.insert({name}, hash_of(name));
  } else if (integers.size() > 0 && signed_width(number) <= integers.width()) {
    const size_t offset = integers.offset_of(index);
    char* room = splice(offset, 0, integers.width());
    std::memcpy(room, &number, integers.width());
    add_to_packed_count(room - offset, 1);
  } else {
    std::array<int64_t, kMaxPackedCount> widened;
    for (size_t i = 0; i < integers.size(); ++i) widened[i < index ? i : i + 1] = integers.at(i);
    widened[index] = number;
    pack_integers({widened.data(), integers.size() + 1});
  }
  return true;
}

void Set::add_first_string(std::string_view name) {
  const size_t count = size();
  if (count == 0 && is_short({name})) return append_packed({name}, hash_of(name), kNamePart);
  const PackedIntegers integers(bytes());
  std::vector<NumberText> texts;
  for (size_t i = 0; i < count; ++i) texts.emplace_back(integers.at(i));
  std::vector<Element> elements;
  elements.reserve(count + 1);
  for (const NumberText& text : texts) elements.push_back({text});
  elements.push_back({name});
  if (!try_to_pack_strings(elements)) change_table().members.insert({name}, hash_of(name));
}

void Set::pack_integers(std::span<const int64_t> sorted) {
  const size_t width = std::max(signed_width(sorted.front()), signed_width(sorted.back()));
  PackedIntegers::write(overwrite(PackedIntegers::bytes_for(sorted.size(), width), deadline()), sorted,
                        width);
}

void Set::load(std::span<const Element> batch, size_t total) {
  if (batch.empty()) return;
  if (total <= kMaxPackedCount && batch.size() < total) {
    for (const Element& element : batch) add(element.name);
  } else if (total > kMaxPackedCount || !try_to_pack(batch)) {
    change_table(total).insert_all(batch);
  }
}

bool Set::try_to_pack(std::span<const Element> elements) {
  std::array<int64_t, kMaxPackedCount> numbers;
  size_t count = 0;
  for (const Element& element : elements) {
    const std::optional<int64_t> number = to_integer(element.name);
    if (!number) break;
    numbers.at(count++) = *number;
  }
  if (count == elements.size()) {
    std::sort(numbers.begin(), numbers.begin() + count);
    pack_integers({numbers.data(), count});
    return true;
  }
  return try_to_pack_strings(elements);
}

bool Set::try_to_pack_strings(std::span<const Element> elements) {
  if (elements.size() > kMaxPackedStrings || !fit_packed(elements)) return false;
  pack(elements, kNamePart);
  return true;
}

}  // namespace rk
