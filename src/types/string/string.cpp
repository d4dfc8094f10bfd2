#include "types/string/string.hpp"

#include <algorithm>

#include "redkite/base/memory/memory.hpp"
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
  const size_t old_size = size();
  if (boxed()) {
    auto& string = change_box<LongString>();
    if (end > old_size) string.grow(end);
    return string.change(first, end);
  }
  if (exists() && end <= old_size) return {change_bytes(), old_size};
  if (end >= SharedBytes::kFewestBytes) return move_to_box(end);
  char* data = resize(end, old_size / 4);  // What has grown once tends to go on growing.
  std::fill(data + old_size, data + end, '\0');
  return {data, end};
}

void String::assign_long(std::string_view text, UnixMs deadline) {
  // The old value goes first, so that its memory can be used again.
  LongString& string = become(std::make_unique<LongString>(), deadline);
  text.copy(string.allocate(text.size()).data(), text.size());
}

std::span<char> String::move_to_box(size_t size) {
  auto string = std::make_unique<LongString>();
  const std::span<char> data = string->allocate(size);
  memory::fill_with_zeros(data.subspan(view().copy(data.data(), size)));
  become(std::move(string));
  return data;
}

}  // namespace rk
