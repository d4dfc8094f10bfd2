#include "types/string/string.hpp"

#include <algorithm>

#include "redkite/base/numbers.hpp"

namespace rk {

std::string_view String::encoding() const {
  constexpr size_t kLongestEmbedded = 44;
  if (size() > kLongestEmbedded) return "raw";
  return to_integer(view()) ? "int" : "embstr";
}

void String::write_at(size_t offset, std::string_view text) {
  copy_bytes(modify_part(offset, offset + text.size()).data() + offset, text);
}

std::span<char> String::modify_part(size_t first, size_t end) {
  if (!exists() || end > size()) return modify(end);
  return {patch_bytes(first, end - first), size()};
}

std::span<char> String::modify(size_t min_size) {
  const size_t old_size = size();
  if (exists() && min_size <= old_size) return {change_bytes(), old_size};
  char* data = resize(min_size, old_size / 4);  // What has grown once tends to go on growing.
  std::fill(data + old_size, data + min_size, '\0');
  return {data, min_size};
}

}  // namespace rk
