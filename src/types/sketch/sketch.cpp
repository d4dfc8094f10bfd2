#include "types/sketch/sketch.hpp"

#include "redkite/base/memory/memory.hpp"

namespace rk {

void Sketch::set_size(size_t size) {
  const std::string_view kept = view().substr(0, size);
  if (boxed() && size >= view().size()) return change_box<LongString>().grow(size);
  if (size >= SharedBytes::kFewestBytes) {
    auto string = std::make_unique<LongString>();
    const std::span<char> room = string->allocate(size);
    copy_bytes(room.data(), kept);
    memory::fill_with_zeros(room.subspan(kept.size()));
    become(std::move(string));
  } else if (boxed()) {
    const std::string copy(kept);
    copy_bytes(overwrite(size, deadline()), copy);
  } else {
    memory::fill_with_zeros({resize(size) + kept.size(), size - kept.size()});
  }
}

}  // namespace rk
